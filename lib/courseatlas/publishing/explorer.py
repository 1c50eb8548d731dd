"""The explorer: the map as one HTML file that makes no request."""

import base64
import gzip
import html
import json
import re
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from courseatlas.courses.space import Space
from courseatlas.courses.words import stemmer, stop_words
from courseatlas.publishing.colors import PALETTE
from courseatlas.publishing.maps import islands, telling

ASSETS = Path(__file__).with_name("explorer_assets")
SCRIPTS = [
    "atlas.js",
    "search.js",
    "colors.js",
    "labels.js",
    "map.js",
    "gestures.js",
    "panel.js",
    "analogy.js",
    "links.js",
    "app.js",
]
FIELDS = ["title", "description", "division", "college", "department", "subject", "level", "major"]
NEIGHBORS = 10
# Past this many numbers, 16 bits each would make the file too large to mail.
FINE_NUMBERS = 600_000


def anchors(points: pd.DataFrame, labels: pd.Series) -> list[tuple[str, int]]:
    """Each island's label, with the row of the course to write it on.

    A label whose courses are scattered among others would mislead.
    """
    if not telling(labels):
        return []
    found = islands(points, labels)
    rows, spots = points.index.get_indexer(found["course"]), points[["x", "y"]].to_numpy()
    around = KDTree(spots).query(spots[rows], min(NEIGHBORS, len(spots)))[1]
    alike = (labels.to_numpy()[around] == found["label"].to_numpy()[:, None]).sum(axis=1)
    at_home = alike >= np.clip(found["label"].map(labels.value_counts()).to_numpy(), 2, 4)
    return list(zip(found["label"][at_home], rows[at_home].tolist(), strict=True))


def word_families(courses: pd.DataFrame, language: str) -> list[list[str]]:
    """The catalog's words that share a stem."""
    text = " ".join(courses["title"] + " " + courses["description"]).lower()
    words = pd.Series(sorted(set(re.findall(r"[^\W\d_]{3,}", text))), dtype=str)
    return [family for family in words.groupby(words.map(stemmer(language))).agg(list) if len(family) > 1]


def with_text_places(space: Space, atlas: pd.DataFrame, neighbors: pd.DataFrame) -> Space:
    """A course with no vector borrows the mean of its neighbors', so that it has a place on any two axes."""
    borrowed = pd.DataFrame(space.unit[neighbors.other]).groupby(neighbors.row.to_numpy()).mean()
    others = borrowed.reindex(range(len(space.courses), len(atlas)), fill_value=0).to_numpy(np.float32)
    return Space(atlas.index, np.vstack([space.unit, others]))


def packed_vectors(space: Space) -> bytes:
    """Each vector's direction as small integers, scaled so that its largest number fills the range."""
    kind = np.dtype("<i2" if space.vectors.size <= FINE_NUMBERS else "i1")
    largest = np.maximum(np.abs(space.unit).max(axis=1, keepdims=True), 1e-12)
    return np.rint(space.unit / largest * np.iinfo(kind).max).astype(kind).tobytes()


def packed(data: bytes) -> str:
    """Base64 also keeps a title such as `</script>` away from the HTML parser."""
    return base64.b64encode(gzip.compress(data, compresslevel=6, mtime=0)).decode()


def explorer_page(
    name: str,
    simulated: bool,
    courses: pd.DataFrame,
    space: Space,
    points: pd.DataFrame,
    topics: pd.DataFrame | None,
    threshold: int = 10,
    about: str = "",
    *,
    language: str = "english",
    gateways: pd.DataFrame | None = None,
    by_text: tuple[pd.DataFrame, pd.DataFrame] | None = None,
    analogies: dict[str, Any] | None = None,
) -> str:
    """The page for the courses of `space`. A count of students below `threshold` is left out of the file.

    `by_text` is chapter 13's atlas, which starts with those courses and adds the rest, and its neighbors.
    """
    courses, points = courses.loc[space.courses], points.loc[space.courses]
    levels = ("division", "college", "department", "subject")
    named_islands = {field: anchors(points, courses[field]) for field in levels}
    words = {} if topics is None else topics.groupby("course", observed=True)["word"].agg(list).to_dict()
    nearest, scores = [], []
    if courses["students"].any():  # the page's rounded vectors could swap near ties
        rows, cosines = space.neighbors(NEIGHBORS)
        nearest, scores = rows.tolist(), cosines.astype(float).round(2).tolist()
    if by_text:
        (courses, neighbors), points = by_text, by_text[0]
        space, lists = with_text_places(space, *by_text), neighbors.groupby("row")
        others, likeness = (lists[column].agg(list).to_dict() for column in ("other", "score"))
        for row in range(len(nearest), len(courses)):
            nearest.append(others.get(row, []))
            scores.append([round(score, 2) for score in likeness.get(row, [])])
    rates = {} if gateways is None else gateways["rate"].dropna().round(2).to_dict()
    data = {
        "code": space.courses.tolist(),
        **{field: courses[field].tolist() for field in FIELDS},
        "students": [count if count >= threshold else None for count in courses["students"].tolist()],
        "threshold": threshold,
        "rate": [rates.get(course) for course in space.courses],
        "placedBy": list(courses.get("placed_by", ["enrollments"] * len(courses))),
        "x": points["x"].astype(float).round(3).tolist(),
        "y": points["y"].astype(float).round(3).tolist(),
        "islands": named_islands,
        "palette": PALETTE,
        "topics": [words.get(course, []) for course in space.courses],
        "families": word_families(courses, language),
        "stops": sorted(stop_words(language)),
        "nearest": nearest,
        "cosines": scores,
        "dimensions": space.vectors.shape[1],
        "analogies": analogies,
    }
    asset = {path.name: path.read_text(encoding="utf-8") for path in ASSETS.iterdir()}
    return Template(asset["page.html"]).substitute(
        name=html.escape(name),
        about=html.escape(about),
        notice='<span class="notice">Simulated data</span>' if simulated else "",
        style=asset["page.css"],
        script="\n".join(asset[script] for script in SCRIPTS),
        courses=packed(json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode()),
        vectors=packed(packed_vectors(space)),
    )
