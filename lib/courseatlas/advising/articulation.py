"""Translate one institution's course vectors into another's, from a few known equivalent pairs."""

import numpy as np
import pandas as pd

from courseatlas.courses.skipgram import axes
from courseatlas.courses.space import Space, best, unit


def procrustes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The rotation that takes the rows of `a` nearest to the rows of `b`. Their widths may differ."""
    left, _, right = np.linalg.svd(a.T @ b, full_matrices=False)
    return left @ right


def balanced(cosines: np.ndarray, temperature: float = 0.05) -> np.ndarray:
    """Sinkhorn's scaling, in place: a course that is near everything stops being everyone's best match."""
    cosines /= temperature
    odds = np.exp(cosines, out=cosines)
    columns = np.ones(odds.shape[1], odds.dtype)
    for _ in range(10):
        rows = 1 / (odds @ columns)
        columns = 1 / (rows @ odds)
    odds *= rows[:, None]
    odds *= columns
    return odds


def main_axes(space: Space) -> np.ndarray:
    """Unit vectors on the leading axes. The finer ones are an institution's own, and would only mislead."""
    kept = round(1.8 * len(space.courses) ** 0.5)
    return unit(space.unit @ axes(space.unit)[1][:, :kept].astype(space.unit.dtype))


def align(a: Space, b: Space, known: pd.DataFrame, rounds: int = 4) -> tuple[np.ndarray, np.ndarray]:
    """Both spaces as unit vectors in b's coordinates. With no rounds, this is plain Procrustes."""
    rows, columns = given = a.rows(known.course_a), b.rows(known.course_b)
    x, y = main_axes(a), main_axes(b)
    if not rounds:
        return unit(x @ procrustes(x[rows], y[columns])), y
    x, y = (unit(vectors - vectors.mean(axis=0)) for vectors in (x, y))
    for _ in range(rounds):
        # Courses that choose each other join the known pairs for the next round.
        odds = balanced(unit(x @ procrustes(x[rows], y[columns])) @ y.T)
        choice = odds.argmax(axis=1)
        mutual = np.setdiff1d(np.flatnonzero(odds.max(axis=1) == odds.max(axis=0)[choice]), given[0])
        rows, columns = np.r_[given[0], mutual], np.r_[given[1], choice[mutual]]
        del odds  # 1.6 GB at 20,000 courses
    # By now there are enough pairs to stretch as well as turn.
    penalty = 0.002 * len(rows) * np.eye(x.shape[1], dtype=x.dtype)
    return unit(x @ np.linalg.solve(x[rows].T @ x[rows] + penalty, x[rows].T @ y[columns])), y


def candidates(a: Space, b: Space, known: pd.DataFrame, k: int = 5, rounds: int = 4) -> pd.DataFrame:
    """Rows of course_a, rank, course_b and cosine, for each course of `a` that is in no known pair."""
    x, y = align(a, b, known, rounds)
    scores = balanced(x @ y.T) if rounds else x @ y.T
    chosen, _ = best(scores.__getitem__, len(x), k, tie=0)
    row, rank = np.indices(chosen.shape).reshape(2, -1)
    found = pd.DataFrame(
        {"course_a": a.courses[row], "rank": rank + 1, "course_b": b.courses[chosen.ravel()]}
    )
    found["cosine"] = np.einsum("ad,akd->ak", x, y[chosen]).ravel()
    return found[~found.course_a.isin(known.course_a)].reset_index(drop=True)
