"""The explorer and the briefs, made from what the chapters saved."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from courseatlas.publishing.briefs import brief_pages
from courseatlas.publishing.explorer import explorer_page

Saved = Callable[[int, str], Any]  # by chapter and name; None if there is no such thing


def main_map(saved: Saved) -> tuple[pd.DataFrame, Any, pd.DataFrame] | None:
    """Courses, space and points: from enrollments, or else from text."""
    if (points := saved(5, "map")) is not None:
        return saved(1, "courses"), saved(2, "space"), points
    if (space := saved(13, "space")) is not None:
        return saved(13, "atlas"), space, saved(13, "atlas")
    return None


def explorer(settings: dict[str, Any], saved: Saved) -> str | None:
    if (parts := main_map(saved)) is None:
        return None
    atlas = saved(13, "atlas")
    return explorer_page(
        settings["name"],
        settings["simulated"],
        *parts,
        saved(6, "topics"),
        settings["privacy_threshold"],
        settings["about"],
        language=settings["language"],
        analogies=saved(3, "analogies"),
        gateways=saved(11, "gateways"),
        by_text=None if atlas is None else (atlas, saved(13, "neighbors")),
    )


def briefs(settings: dict[str, Any], saved: Saved) -> pd.DataFrame | None:
    """Rows of department, file and html."""
    if (parts := main_map(saved)) is None or (parts[0].department == "").all():
        return None
    overlaps = saved(9 if saved(5, "map") is not None else 13, "overlaps")
    return brief_pages(settings, *parts, saved(9, "course_load"), overlaps, saved(11, "gateways"))
