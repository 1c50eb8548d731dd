"""Several views of a course, each a vector made from one table of counts, and blends of them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from joblib import cpu_count
from scipy import sparse
from threadpoolctl import threadpool_limits

from courseatlas.courses.counts import count_order
from courseatlas.courses.embedding import Recipe, train
from courseatlas.courses.sequences import students_by, taken
from courseatlas.courses.skipgram import axes, factorize, ppmi
from courseatlas.courses.space import Space, unit

Blend = Mapping[str, float]  # a weight for each view; one that the data lacks is passed over

BELONGS_WITH: Blend = {"skip-gram": 1, "students": 4, "order": 1, "majors": 12, "instructors": 1}
CAN_REPLACE: Blend = {"skip-gram": 4, "stage": 1, "majors": 4}
ATTRIBUTE_VIEWS = ["majors", "instructors"]  # the others need nothing but courses and terms
ORDER_WIDTH = 64
LAST_STAGE = 12  # a student's later terms count as this one


def width(courses: int) -> int:
    """A larger catalog has more distinctions to keep."""
    return int(np.clip(courses // 2, 32, 256))


def by_students(enrollments: pd.DataFrame, size: int, workers: int) -> np.ndarray:
    """Vectors whose products are near the cosines between the courses' lists of students."""
    students = taken(enrollments)
    # A student with many courses says less about any two of them.
    both = students.T.tocsr() @ (sparse.diags_array(np.maximum(students.sum(axis=1), 1) ** -0.5) @ students)
    scale = sparse.diags_array(np.maximum(both.diagonal(), 1e-12) ** -0.5)
    return factorize((scale @ both @ scale).astype(np.float32), size, workers=workers)[0]


def by_order(enrollments: pd.DataFrame, size: int, workers: int) -> np.ndarray:
    """A context is a course together with when it was taken: before, alongside or after."""
    contexts = sparse.hstack([ppmi(table) for table in count_order(enrollments, workers)], "csr")
    return factorize(contexts, min(size, ORDER_WIDTH), workers=workers)[0]


def by_attribute(counts: sparse.csr_array, size: int, workers: int) -> np.ndarray:
    """The root of each value's share in a course. A value that only one course has joins it to no other."""
    counts = counts[:, counts.count_nonzero(axis=0) > 1]
    roots = (sparse.diags_array(1 / np.maximum(counts.sum(axis=1), 1)) @ counts).sqrt().astype(np.float32)
    if roots.shape[1] <= size:
        return roots.toarray()
    left, right = factorize(roots, size, workers=workers)
    return left * np.linalg.norm(right, axis=0)


def centered(vectors: np.ndarray) -> np.ndarray:
    """Unit vectors, less what all of them have in common. A course that a view misses stays at zero."""
    seen = np.abs(vectors).max(axis=1, keepdims=True) > 1e-4
    directions = unit(vectors) * seen
    differences = (directions - directions.sum(axis=0) / max(seen.sum(), 1)) * seen
    # If all were the same, only rounding would be left to scale up.
    return unit(differences * (np.abs(differences).max() > 1e-4)).astype(np.float32)


def learn_views(enrollments: pd.DataFrame) -> dict[str, Space]:
    """Every view that these enrollments allow. Nothing here is random."""
    courses, workers = enrollments.course.cat.categories.rename("course"), cpu_count()
    size, stage = width(len(courses)), enrollments.groupby("student").term.rank(method="dense")
    attributes = {"stage": stage.clip(upper=LAST_STAGE)}
    if "major" in enrollments:
        attributes["majors"] = enrollments.major
    if "instructor" in enrollments:
        attributes["instructors"] = enrollments.instructor.where(enrollments.instructor >= 0)
    views = {"skip-gram": train(enrollments, Recipe(size=min(size, 128), window=32, sample=0)).vectors}
    with threadpool_limits(1):
        views["students"] = by_students(enrollments, size, workers)
        views["order"] = by_order(enrollments, size, workers)
        for name, values in attributes.items():
            views[name] = by_attribute(students_by(enrollments, values), size, workers)
    spaces = {name: Space(courses, centered(vectors)) for name, vectors in views.items() if vectors.size}
    return {name: space for name, space in spaces.items() if space.vectors.any()}


def blend(views: Mapping[str, Space], weights: Blend) -> Space:
    """The views side by side, so that a cosine is their weighted mean cosine, cut to the main axes."""
    first = next(iter(views.values()))
    parts = [
        views[name].vectors * weight**0.5 for name, weight in weights.items() if weight and name in views
    ]
    joined = unit(np.hstack(parts))
    with threadpool_limits(1):
        directions = axes(joined)[1][:, : width(len(first.courses))]
        return Space(first.courses, joined @ directions.astype(np.float32))
