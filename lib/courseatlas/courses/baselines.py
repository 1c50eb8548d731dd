"""Simple spaces that a learned one has to beat, and one that has to fail."""

import numpy as np
import pandas as pd
from scipy import sparse

from courseatlas.courses.sequences import students_by, taken
from courseatlas.courses.skipgram import factorize, ppmi
from courseatlas.courses.space import Space


def shared_students(enrollments: pd.DataFrame) -> sparse.csr_array:
    """Courses by courses: how many students took both. The diagonal holds each course's size."""
    matrix = taken(enrollments)
    return matrix.T.tocsr() @ matrix


def simple_spaces(enrollments: pd.DataFrame, size: int = 64) -> dict[str, Space]:
    """Every baseline that these enrollments allow. Only PPMI-SVD learns anything: the others are lists of counts."""
    both = shared_students(enrollments)
    others = both - sparse.diags_array(both.diagonal())
    vectors = {"co-enrollment": both.toarray(), "PPMI-SVD": factorize(ppmi(others), size)[0]}
    if "major" in enrollments and (enrollments.major != "").any():
        vectors["mix of majors"] = students_by(enrollments, enrollments.major).toarray()
    return {name: Space(enrollments.course.cat.categories, each) for name, each in vectors.items()}


def shuffled(space: Space, seed: int = 0) -> Space:
    """The same vectors, dealt to the wrong courses."""
    return Space(space.courses, np.random.default_rng(seed).permutation(space.vectors))
