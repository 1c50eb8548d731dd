"""One printable page per department, with nothing to load."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Template

from courseatlas.advising.course_load import homes
from courseatlas.courses.space import Space
from courseatlas.courses.subjects import centroids
from courseatlas.publishing.colors import GREY, PALETTE

SHOWN = 8
AROUND = [reach * np.array([np.cos(turn), -np.sin(turn)]) for reach in (12, 22) for turn in range(1, 8)]


def dots(points: np.ndarray) -> str:
    """An SVG path of points in a frame of 200 by 200. Those that would land on one spot are drawn once."""
    grid = (points[((points >= 0) & (points <= 200)).all(axis=1)] / 2).round().astype(int) * 2
    return "".join(f"M{key >> 8} {key & 255}h0" for key in np.unique(grid @ (256, 1)).tolist())


def framed(points: np.ndarray, around: np.ndarray, least: float = 1e-9) -> np.ndarray:
    middle = (around.min(axis=0) + around.max(axis=0)) / 2
    return 100 + (points - middle) * 160 / max(np.ptp(around, axis=0).max(), least)


def maps(whole: np.ndarray, own: np.ndarray) -> dict[str, Any]:
    """The courses in the rows `own` on the whole map, and in a close-up that numbers the first few."""
    close = framed(whole, whole[own[:SHOWN]], least=8)
    numbered, spots = close[own[:SHOWN]], list[np.ndarray]()
    for dot in numbered:
        free = (dot + step for step in AROUND if all(np.hypot(*(dot + step - other)) > 11 for other in spots))
        spots.append(next(free, dot))
    numbers = np.stack([numbered, spots], axis=1).round().astype(int).tolist()
    return {
        "own": dots(whole[own]),
        "close_backdrop": dots(close),
        "close_own": dots(close[own]),
        "numbers": numbers,
    }


def traffic(load: pd.DataFrame, department: str) -> dict[str, Any]:
    """Who comes to a department, and where its own majors go."""
    ours = load[load.home == department]
    return {
        "comes": load[load.department == department].set_index("major").enrollments,
        "goes": ours.groupby("department").enrollments.sum().sort_values(ascending=False, kind="stable"),
        "majors": ours.major.unique(),
    }


def brief_pages(
    settings: dict,
    courses: pd.DataFrame,
    space: Space,
    points: pd.DataFrame,
    load: pd.DataFrame | None,
    overlaps: pd.DataFrame | None,
    gateways: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Rows of department, file and html; the last is the index. `load` and `gateways` are already safe to publish."""
    template = Template(Path(__file__).with_name("brief.html").read_text(encoding="utf-8"), autoescape=True)
    whole = points.loc[courses.index, ["x", "y"]].to_numpy() * (1, -1)
    whole = framed(whole, whole)
    shared: dict[str, Any] = {"settings": settings, "backdrop": dots(whole), "grey": GREY, "blue": PALETTE[0]}
    shared |= {"most": SHOWN, "from_text": not courses.students.any()}
    departments = centroids(space, courses.department, fewest=1)
    named = (courses.index + ": " + courses.title).where(courses.title != courses.index, courses.title)
    load = None if load is None else load.assign(home=load.major.map(homes(load, courses)))
    pages = []
    for number, name in enumerate(sorted(departments.courses), 1):
        own = courses[courses.department == name].sort_values("students", ascending=False, kind="stable")
        content = shared | maps(whole, space.rows(own.index))
        content |= {} if load is None else traffic(load, name)
        if gateways is not None:
            hard = gateways[gateways.department == name].dropna(subset="rate")
            content["gateways"] = hard.head(5).assign(name=lambda rows: named[rows.index]).to_dict("records")
            content["unlisted"] = len(own) - len(content["gateways"])
        if overlaps is not None and len(overlaps):
            pairs = overlaps[(overlaps.department_a == name) | (overlaps.department_b == name)]
            content["overlaps"] = list(zip(named[pairs.course_a], named[pairs.course_b], strict=True))
        page = template.render(
            content,
            title=name,
            size=len(own),
            largest=named[own.index[:SHOWN]],
            nearest=list(departments.nearest(name, 5).loc[lambda cosine: cosine > 0].index),
        )
        file = "-".join([str(number), *re.findall("[a-z0-9]+", name.lower()[:40])]) + ".html"
        pages.append((name, file, page))
    index = template.render(shared, title="Department briefs", files={name: file for name, file, _ in pages})
    return pd.DataFrame([*pages, ("", "index.html", index)], columns=["department", "file", "html"])
