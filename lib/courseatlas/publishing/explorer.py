"""The explorer: the map as one HTML file that makes no request."""

import base64
import gzip
import html
import json
from pathlib import Path
from string import Template

import numpy as np
import pandas as pd

from courseatlas.courses.space import Space
from courseatlas.publishing.colors import PALETTE
from courseatlas.publishing.maps import islands

ASSETS = Path(__file__).with_name("explorer_assets")
SCRIPTS = ["atlas.js", "search.js", "colors.js", "labels.js", "map.js", "gestures.js", "panel.js", "app.js"]
FIELDS = ["title", "description", "division", "college", "department", "subject", "level", "major"]
NEIGHBORS = 10
# Past this many numbers, 16 bits each would make the file too large to mail.
FINE_NUMBERS = 600_000


def anchors(points: pd.DataFrame, labels: pd.Series) -> list[tuple[str, int]]:
    """Each island's label, with the row of the course to write it on. A label that all share says nothing."""
    if labels.nunique() < 2:
        return []
    found = islands(points, labels)
    return list(zip(found["label"], points.index.get_indexer(found["course"]).tolist(), strict=True))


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
) -> str:
    """The page for the courses of `space`. A count of students below `threshold` is left out of the file."""
    courses, points = courses.loc[space.courses], points.loc[space.courses]
    words = {} if topics is None else topics.groupby("course", observed=True)["word"].agg(list).to_dict()
    nearest, cosines = space.neighbors(NEIGHBORS)  # the page's rounded vectors could swap near ties
    data = {
        "code": space.courses.tolist(),
        **{field: courses[field].tolist() for field in FIELDS},
        "students": [count if count >= threshold else None for count in courses["students"].tolist()],
        "threshold": threshold,
        "x": points["x"].astype(float).round(3).tolist(),
        "y": points["y"].astype(float).round(3).tolist(),
        "islands": {f"{field}s": anchors(points, courses[field]) for field in ("division", "subject")},
        "palette": PALETTE,
        "topics": [words.get(course, []) for course in space.courses],
        "nearest": nearest.tolist(),
        "cosines": cosines.astype(float).round(2).tolist(),
        "dimensions": space.vectors.shape[1],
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
