"""One function draws every map."""

from collections.abc import Collection
from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.patheffects import withStroke
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from courseatlas.courses.layout import REACH
from courseatlas.courses.space import Space
from courseatlas.publishing.colors import GREY, PALETTE

PALE, INK = "#d5d8dd", "#30343b"
MOST_LABELS = 60


def coloring(courses: pd.DataFrame, space: Space, seed: int = 0) -> tuple[str, pd.Series]:
    """The broadest attribute whose largest groups cover most courses, or else regions; and each course's group."""
    from sklearn.cluster import KMeans

    for name in ["division", "college", "department", "subject"]:
        sizes = courses[name][courses[name] != ""].value_counts()
        if len(sizes) > 1 and sizes.head(len(PALETTE)).sum() >= 0.7 * len(courses):
            return name, courses[name]
    region = KMeans(min(8, 1 + len(courses) // 15), random_state=seed).fit_predict(space.unit)
    if courses.students.any():
        return "region", "Around " + courses.students.groupby(region).transform("idxmax").map(courses.title)
    names = courses.subject if courses.subject.nunique() > 1 else courses.title
    return "region", names.groupby(region).transform(lambda own: ", ".join(own.value_counts().index[:3]))


def telling(labels: pd.Series) -> bool:
    """False if the labels differ only in a number, as "School 12" and "School 47" do."""
    return labels[labels != ""].str.replace(r"\d+", "", regex=True).nunique() > 1


def islands(points: pd.DataFrame, labels: pd.Series, every: bool = False) -> pd.DataFrame:
    """The islands of each label, largest first: label, size, and the course in the thick of it.

    A centroid would often fall between a label's islands, on someone else's. Unless `every` is set, an
    island counts only if it is the label's largest, or has five courses and a sixth of the label's.
    """
    reach = REACH * np.ptp(points[["x", "y"]].to_numpy(), axis=0).max() + 1e-9
    labels = labels.reindex(points.index).dropna()
    found = []
    for label, members in points[["x", "y"]].groupby(labels[labels != ""], observed=True):
        distances = cdist(members, members) / reach
        _, island = connected_components(csr_array(distances <= 1), directed=False)
        density, sizes = np.exp(-(distances.clip(max=9) ** 2)).sum(axis=1), np.bincount(island)
        for i in {sizes.argmax(), *np.flatnonzero(every | (sizes >= max(5, len(members) / 6)))}:
            found.append((label, sizes[i], members.index[np.argmax(density * (island == i))]))
    table = pd.DataFrame(found, columns=["label", "size", "course"])
    return table.sort_values("size", ascending=False, kind="stable", ignore_index=True)


def write_labels(ax: Axes, points: pd.DataFrame, labels: pd.Series, size: Any = 8, color: Any = INK) -> None:
    """Put each label, in order, where it is near its point and hides few others; or leave it out."""
    wanted = points.loc[labels.index, ["x", "y"]].assign(label=labels.to_numpy(), size=size, color=color)
    if engine := ax.figure.figure.get_layout_engine():
        engine.execute(ax.figure.figure)
    ax.autoscale_view()
    ax.apply_aspect()
    pt = ax.figure.dpi / 72
    dots = ax.transData.transform(points[["x", "y"]].to_numpy()) / pt
    frame = ax.bbox.get_points() / pt
    turns = np.exp(2j * np.pi * np.arange(24) / 24)
    sides = np.column_stack([turns.real, turns.imag])
    gaps = np.repeat([5, 9, 14, 20, 29, 40, 54], len(sides))
    sides = np.tile(sides, (7, 1))
    taken = np.empty((0, 2, 2))
    halo = [withStroke(linewidth=2.2, foreground="white")]
    for x, y, label, fontsize, ink in wanted.to_numpy():
        words = fill(str(label), 18 if len(label) < 30 else 26, max_lines=3, placeholder="…")
        style = {"size": fontsize, "color": ink, "ha": "center", "va": "center", "path_effects": halo}
        text = ax.annotate(words, (x, y), (0, 0), textcoords="offset points", in_layout=False, **style)
        half = np.array(text.get_window_extent().size) / pt / 2 + 1.5
        home = ax.transData.transform((x, y)) / pt
        offsets = np.clip(sides * 1.6, -1, 1) * half + sides * gaps[:, None]
        low, high = (home + offsets - half)[:, None], (home + offsets + half)[:, None]
        free = ((low >= frame[0]) & (high <= frame[1])).all(axis=(1, 2))
        free &= ~((low < taken[:, 1]) & (high > taken[:, 0])).all(axis=2).any(axis=1)
        if not free.any():
            text.remove()
            continue
        near = dots[(np.abs(dots - home) < 2 * half + gaps.max()).all(axis=1)]
        hidden = ((low - 2 < near) & (near < high + 2)).all(axis=2).sum(axis=1)
        best = np.argmin(np.where(free, gaps + 18 * np.sqrt(hidden * min(1, 600 / len(dots))), np.inf))
        text.set_position(offsets[best])
        taken = np.concatenate([taken, [[low[best, 0], high[best, 0]]]])
        end = ax.transData.inverted().transform(np.clip(home, *taken[-1]) * pt)
        ax.plot([x, end[0]], [y, end[1]], color=ink, lw=0.5, alpha=0.7, scalex=False, scaley=False)


def draw_map(
    points: pd.DataFrame,
    color: pd.Series | None = None,
    labels: pd.Series | None = None,
    highlight: Collection[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw courses (columns x, y). `color` and `labels` are by course; those not in `highlight` are grey.

    The largest groups of `color` get a hue each, the same in every part of a map. Courses that share a label
    are named once per island.
    """
    width, height = np.ptp(points[["x", "y"]].to_numpy(), axis=0) + 1e-9
    ax = ax or plt.subplots(figsize=(11, 11 * np.clip(height / width, 0.6, 1) + 0.5), layout="constrained")[1]
    lit = points if highlight is None else points[points.index.isin(list(highlight))]
    groups = pd.Series("", index=lit.index) if color is None else color.astype(str).fillna("")
    largest = groups[groups != ""].value_counts().sort_index().nlargest(len(PALETTE)).index
    hues = dict(zip(largest, PALETTE, strict=False))
    named = groups.reindex(lit.index).where(lambda group: group.isin(largest), "")
    paint = named.map(lambda name: hues.get(name, GREY if hues else PALETTE[0]))
    rgb = np.array([to_rgb(hue) for hue in paint]).reshape(-1, 3)

    close_up = len(points) <= 40  # stretched to fill the frame, with room for titles
    size = np.clip(ax.bbox.width * ax.bbox.height / ax.figure.dpi**2 * 170 / max(len(points), 1), 4, 36)
    rest = points.drop(lit.index)
    ax.scatter(rest.x, rest.y, s=size * 0.7, color=PALE, lw=0)
    ax.scatter(lit.x, lit.y, s=size * (5 if close_up else 26), c=0.87 + 0.13 * rgb, lw=0, zorder=0)
    ax.scatter(lit.x, lit.y, s=size, c=rgb, lw=size / 70, edgecolors="white", zorder=2.5)
    if hues:
        present = {name: hue for name, hue in (hues | {"": GREY}).items() if (named == name).any()}
        keys = [plt.Line2D([], [], marker="o", ls="", color=hue) for hue in present.values()]
        names = [fill(name or "Other", 40) for name in present]
        layout = {"ncols": int(np.clip(ax.bbox.width / ax.figure.dpi // 2.3, 1, 4)), "handletextpad": 0.1}
        ax.legend(keys, names, loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False, **layout)
    ax.set_aspect("auto" if close_up else "equal", adjustable="datalim")
    ax.margins(0.18 if close_up else 0.05)
    ax.set_axis_off()

    if labels is not None and len(lit):
        found = islands(points, labels.reindex(lit.index), close_up).head(MOST_LABELS)
        sizes = 8 + 2.5 * np.sqrt((found["size"].to_numpy() - 1) / max([10, *found["size"]]))
        inks = [to_hex(0.6 * rgb[row]) for row in lit.index.get_indexer(found.course)] if hues else INK
        write_labels(ax, lit, found.set_index("course").label, sizes, inks)
    return ax
