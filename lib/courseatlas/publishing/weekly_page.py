"""The weekly list as one private file, with a printable page per offering or adviser."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Template

BANDS = {"Low": 0, "Moderate": 0.25, "High": 0.5, "Very high": 0.75}  # each from this risk up
DAY_WIDTH, STRIP_HEIGHT = 4, 10


def bars(heights: np.ndarray, floor: int) -> str:
    """An SVG path with a bar for each day, of a height from 0 to 1."""
    sizes = np.ceil(heights * STRIP_HEIGHT).astype(int)
    return "".join(f"M{DAY_WIDTH * day + 2} {floor}v{-size}" for day, size in enumerate(sizes) if size)


def shown(rows: pd.DataFrame, contacts: int) -> pd.DataFrame:
    """One offering's learners who are slipping or were never seen, with what the page says of each."""
    listed = rows["listed"]
    rising = (rows["change"] >= max(3, min(contacts, len(rows) / 2) / 5)).fillna(False).astype(bool)
    usual = np.mean(list(rows["strip"]), axis=0)
    rows = rows.assign(
        news=np.select([rows["new"], listed & rising], ["New", "Rising"], ""),
        band=pd.cut(rows["risk"], [*BANDS.values(), 2], right=False, labels=list(BANDS))
        .astype(str)
        .fillna(""),
        facts=rows["reasons"].str.replace(r"^inactivity rule, rank \d+( \| )?", "", regex=True),
        usual=bars(usual / max(usual.max(), 1e-9), 2 * STRIP_HEIGHT + 2),
    )[listed | ~rows["seen"]]
    return rows.assign(own=[bars(strip, STRIP_HEIGHT) for strip in rows["strip"]])


def weekly_page(rows: pd.DataFrame, notes: list[str], week: int, settings: dict[str, Any]) -> str:
    listed = pd.concat(shown(own, settings["contacts"]) for _, own in rows.groupby("offering"))
    by = "adviser" if (rows["adviser"] != "").any() else "offering"
    pages = {
        title or "No adviser named": [
            (name, len(enrolled), listed[(listed[by] == title) & (listed["offering"] == name)])
            for name, enrolled in everyone.groupby("offering")
        ]
        for title, everyone in rows.groupby(by)
    }
    template = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)
    days = len(rows["strip"].iloc[0])
    return template.render(
        pages=pages,
        by=by,
        notes=notes,
        week=week,
        settings=settings,
        bands=BANDS,
        days=days,
        width=DAY_WIDTH * days,
    )
