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


def coenrollment(enrollments: pd.DataFrame) -> Space:
    """No learning: a course is the list of how many students it shares with each course, itself included."""
    return Space(enrollments.course.cat.categories, shared_students(enrollments).toarray())


def ppmi_svd(enrollments: pd.DataFrame, size: int = 64) -> Space:
    """The positive pointwise mutual information of sharing a student, reduced by SVD."""
    both = shared_students(enrollments)
    others = both - sparse.diags_array(both.diagonal())
    return Space(enrollments.course.cat.categories, factorize(ppmi(others), size)[0])


def mix_of_majors(enrollments: pd.DataFrame) -> Space:
    """No learning: a course is the list of how many students it has from each major."""
    return Space(enrollments.course.cat.categories, students_by(enrollments, enrollments.major).toarray())


def simple_spaces(enrollments: pd.DataFrame) -> dict[str, Space]:
    """Every baseline that these enrollments allow."""
    spaces = {"co-enrollment": coenrollment(enrollments), "PPMI-SVD": ppmi_svd(enrollments)}
    if "major" in enrollments and (enrollments.major != "").any():
        spaces["mix of majors"] = mix_of_majors(enrollments)
    return spaces


def shuffled(space: Space, seed: int = 0) -> Space:
    """The same vectors, dealt to the wrong courses."""
    return Space(space.courses, np.random.default_rng(seed).permutation(space.vectors))
