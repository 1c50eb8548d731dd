"""One printable page per department, with nothing to load."""

import re
from html import escape
from pathlib import Path
from string import Template

import numpy as np
import pandas as pd

from courseatlas.courses.concepts import centroids
from courseatlas.courses.load import homes
from courseatlas.courses.space import Space
from courseatlas.publishing.style import GREY, PALETTE

SHOWN = 8
AROUND = [reach * np.array([np.cos(turn), -np.sin(turn)]) for reach in (12, 22) for turn in range(1, 8)]
WITHHELD = "Small groups are left out, with any group that would give one away, so these are not totals."


def dots(points: np.ndarray, color: str, width: int) -> str:
    """Points in a frame of 200 by 200. Those that would land on the same spot are drawn once."""
    grid = (points[((points >= 0) & (points <= 200)).all(axis=1)] / 2).round().astype(int) * 2
    spots = "".join(f"M{key >> 8} {key & 255}h0" for key in np.unique(grid @ (256, 1)).tolist())
    return f'<path d="{spots}" stroke="{color}" stroke-width="{width}"/>'


def framed(points: np.ndarray, around: np.ndarray, least: float = 1e-9) -> np.ndarray:
    middle = (around.min(axis=0) + around.max(axis=0)) / 2
    return 100 + (points - middle) * 160 / max(np.ptp(around, axis=0).max(), least)


def maps(whole: np.ndarray, backdrop: str, own: np.ndarray, titles: list[str]) -> str:
    """The whole map and a close-up of the courses in `own`, whose first few rows are numbered."""
    close = framed(whole, whole[own[:SHOWN]], least=8)
    numbers, spots = "", list[np.ndarray]()
    for number, dot in enumerate(close[own[:SHOWN]], 1):
        free = (dot + step for step in AROUND if all(np.hypot(*(dot + step - other)) > 11 for other in spots))
        spots.append(spot := next(free, dot))
        numbers += f'<path d="M{dot[0]:.0f} {dot[1]:.0f}L{spot[0]:.0f} {spot[1]:.0f}" stroke="#222"/>'
        numbers += f'<text x="{spot[0]:.0f}" y="{spot[1] + 4:.0f}">{number}</text>'
    drawings = {
        "The whole map": backdrop + dots(whole[own], PALETTE[0], 4),
        "A close-up of the largest courses": dots(close, GREY, 3) + dots(close[own], PALETTE[0], 5) + numbers,
    }
    svg = "".join(
        f'<svg viewBox="0 0 200 200" role="img" aria-label="{k}">{v}</svg>' for k, v in drawings.items()
    )
    return f'<div class="maps">{svg}<ol>{"".join(f"<li>{escape(title)}" for title in titles)}</ol></div>'


def bars(values: pd.Series, spec: str) -> str:
    rows = [
        f'<tr style="background: linear-gradient(90deg, #cfe5f3 {share:.0%}, white 0)">'
        f"<td>{escape(str(label))}<td>{value:{spec}}"
        for (label, value), share in zip(values.head(SHOWN).items(), values / values.max(), strict=False)
    ]
    return f"<table>{''.join(rows)}</table>" if rows else "<p>None to show.</p>"


def section(heading: str, note: str, content: str, wide: bool = False) -> str:
    return f'<section class="{"wide" * wide}"><h2>{heading}</h2><p>{note}</p>{content}</section>\n'


def brief_pages(
    settings: dict,
    courses: pd.DataFrame,
    space: Space,
    points: pd.DataFrame,
    load: pd.DataFrame | None,
    overlaps: pd.DataFrame,
) -> pd.DataFrame:
    """Rows of department, file and html; the last is the index. `load` is already safe to publish."""
    template = Template(Path(__file__).with_name("brief.html").read_text(encoding="utf-8"))
    banner = '<p class="simulated">Simulated data: nothing on this page describes real people.</p>'
    shared = {"name": escape(settings["name"]), "simulated": banner * settings["simulated"]}
    whole = points.loc[courses.index, ["x", "y"]].to_numpy() * (1, -1)
    whole = framed(whole, whole)
    backdrop, departments = dots(whole, GREY, 2), centroids(space, courses.department, fewest=1)
    home = None if load is None else load.major.map(homes(load, courses))
    pages, links = [], ""

    def named(course: str) -> str:
        return course if courses.title[course] == course else f"{course}: {courses.title[course]}"

    for number, name in enumerate(sorted(departments.courses), 1):
        own = courses[courses.department == name].sort_values("students", ascending=False, kind="stable")
        drawn = maps(whole, backdrop, space.rows(own.index), [named(c) for c in own.index[:SHOWN]])
        note = (
            "Courses taken by similar students lie close together. The largest are numbered in the close-up."
        )
        body = section("Its part of the map", note, drawn, wide=True)
        if load is None:
            body += section(
                "Who takes its courses", "This needs a major column in the enrollments.", "", True
            )
        else:
            comes = load[load.department == name].set_index("major").enrollments
            goes = load[home == name].groupby("department").enrollments.sum().nlargest(SHOWN)
            majors = (
                escape(", ".join(load.major[home == name].unique()[:SHOWN])) or "none large enough to show"
            )
            body += section("Who takes its courses", f"Enrollments by major. {WITHHELD}", bars(comes, ","))
            note = f"Enrollments by department, on the same terms. Its main majors: {majors}."
            body += section("Where its majors go", note, bars(goes, ","))
        nearest = bars(departments.nearest(name, 5).loc[lambda cosine: cosine > 0], ".2f")
        body += section(
            "Nearest departments", "The cosine between their average courses; 1 is identical.", nearest
        )
        pairs = overlaps[(overlaps.department_a == name) | (overlaps.department_b == name)].head(4)
        rows = "".join(
            f"<li>{escape(named(p.course_a))}<br>{escape(named(p.course_b))}" for p in pairs.itertuples()
        )
        note = (
            "Alike, in different departments, and not listed as related. Compare the syllabi before acting."
        )
        body += section("Likely overlaps", note, f"<ol>{rows}</ol>" if rows else "<p>None found.</p>")
        file = "-".join([str(number), *re.findall("[a-z0-9]+", name.lower()[:40])]) + ".html"
        about = f"{len(own):,} course{'s' * (len(own) > 1)} on the map"
        pages.append((name, file, template.substitute(shared, title=escape(name), about=about, body=body)))
        links += f'<li><a href="{file}">{escape(name)}</a>'
    listing = f'<ul class="wide">{links}</ul>'
    index = template.substitute(
        shared, title="Department briefs", about="One printable page each", body=listing
    )
    return pd.DataFrame([*pages, ("", "index.html", index)], columns=["department", "file", "html"])
