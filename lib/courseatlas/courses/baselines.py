"""Simple spaces that a learned one has to beat, and one that has to fail."""

import numpy as np
import pandas as pd
from scipy import sparse

from courseatlas.courses.sequences import taken
from courseatlas.courses.skipgram import factorize, lift, noise_draws
from courseatlas.courses.space import Space


def shared_students(enrollments: pd.DataFrame) -> sparse.csr_array:
    """Courses by courses: how many students took both. The diagonal is zero."""
    matrix = taken(enrollments)
    both = matrix.T.tocsr() @ matrix
    both.setdiag(0)
    both.eliminate_zeros()
    return both


def coenrollment(enrollments: pd.DataFrame) -> Space:
    """No learning: a course is the list of how many students it shares with each other course."""
    return Space(enrollments.course.cat.categories, shared_students(enrollments).toarray())


def ppmi_svd(enrollments: pd.DataFrame, size: int = 64) -> Space:
    """The positive pointwise mutual information of sharing a student, reduced by SVD."""
    both = shared_students(enrollments)
    ppmi = lift(both, noise_draws(both.sum(axis=0), 1))
    ppmi.data = np.log(np.maximum(ppmi.data, 1))
    return Space(enrollments.course.cat.categories, factorize(ppmi, size)[0])


def shuffled(space: Space, seed: int = 0) -> Space:
    """The same vectors, dealt to the wrong courses."""
    return Space(space.courses, np.random.default_rng(seed).permutation(space.vectors))
