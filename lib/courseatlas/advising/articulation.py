"""Match one institution's courses to another's: by their text, and by vectors turned onto each other."""

import numpy as np
import pandas as pd

from courseatlas.courses.skipgram import axes
from courseatlas.courses.space import Space, best, blocks, unit
from courseatlas.courses.text import TextIndex

FEWEST_KNOWN = 5
SURE = 0.3  # two courses that are each other's nearest by text, and this alike, stand in for a known pair
TEXT_WEIGHT = 1.0  # beside the cosine of the vectors


def procrustes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The rotation that takes the rows of `a` nearest to the rows of `b`. Their widths may differ.

    Directions that too few rows leave undetermined are dropped: rounding alone would decide where they went.
    """
    left, strength, right = np.linalg.svd(a.T @ b, full_matrices=False)
    return (left * (strength > 1e-5 * strength[0])) @ right


def balanced(cosines: np.ndarray, temperature: float = 0.05) -> np.ndarray:
    """Sinkhorn's scaling, in place: a course that is near everything stops being everyone's best match."""
    cosines -= cosines.max()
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


def listed(a: pd.Index, b: pd.Index, chosen: np.ndarray) -> pd.DataFrame:
    row, rank = np.indices(chosen.shape).reshape(2, -1)
    return pd.DataFrame({"course_a": a[row], "rank": rank + 1, "course_b": b[chosen.ravel()]})


def candidates(a: Space, b: Space, known: pd.DataFrame, k: int = 5, rounds: int = 4) -> pd.DataFrame:
    """By vectors alone: course_a, rank, course_b and cosine, for each course of `a` in no known pair."""
    x, y = align(a, b, known, rounds)
    scores = balanced(x @ y.T) if rounds else x @ y.T
    chosen, _ = best(scores.__getitem__, len(x), k, tie=0)
    found = listed(a.courses, b.courses, chosen).assign(cosine=np.einsum("ad,akd->ak", x, y[chosen]).ravel())
    return found[~found.course_a.isin(known.course_a)].reset_index(drop=True)


def sure_pairs(index: TextIndex, ours: np.ndarray, theirs: np.ndarray) -> pd.DataFrame:
    forth, scores = (each[:, 0] for each in best(index.scorer(ours, theirs), len(ours), 1))
    back = best(index.scorer(theirs, ours), len(theirs), 1)[0][:, 0]
    a, b = (catalog.index for catalog in index.catalogs)
    return pd.DataFrame({"course_a": a, "course_b": b[forth]})[(back[forth] == ours) & (scores >= SURE)]


def equivalents(
    index: TextIndex,
    spaces: tuple[Space, Space] | None,
    known: pd.DataFrame,
    k: int = 5,
    weight: float = TEXT_WEIGHT,
) -> pd.DataFrame:
    """Like `candidates`, for the two catalogs of `index`, with the likeness in text as `text`.

    Vectors take part if there are two spaces, and enough pairs, known or sure by their text, to align them.
    """
    a, b = (catalog.index for catalog in index.catalogs)
    ours, theirs = np.arange(len(a)), len(a) + np.arange(len(b))
    text, guides = index.scorer(ours, theirs), known
    if spaces:
        sure = sure_pairs(index, ours, theirs)
        sure = sure[~sure.course_a.isin(known.course_a) & ~sure.course_b.isin(known.course_b)]
        guides = pd.concat([known, sure]).drop_duplicates(["course_a", "course_b"])
        guides = guides[guides.course_a.isin(spaces[0].courses) & guides.course_b.isin(spaces[1].courses)]
    if spaces and len(guides) >= FEWEST_KNOWN:
        x, y = (
            pd.DataFrame(turned, space.courses).reindex(names).to_numpy()  # NaN where there is no vector
            for turned, space, names in zip(align(*spaces, guides), spaces, (a, b), strict=True)
        )
        scores = x @ y.T
        for part, likeness in blocks(text, len(a), None):
            scores[part] = np.where(np.isnan(scores[part]), likeness, scores[part]) + weight * likeness
        chosen, _ = best(balanced(scores).__getitem__, len(a), k, tie=0)
        cosines = np.einsum("ad,akd->ak", x, y[chosen]).ravel()
        texts = np.vstack(
            [np.take_along_axis(each, chosen[part], 1) for part, each in blocks(text, len(a), None)]
        )
    else:
        (chosen, texts), cosines = best(text, len(a), k), np.nan
    found = (
        listed(a, b, chosen)
        .assign(cosine=cosines, text=texts.ravel())
        .astype({"cosine": float, "text": float})
    )
    found = found[(found.cosine.notna() | (found.text > 0)) & ~found.course_a.isin(known.course_a)]
    return found.assign(rank=found.groupby("course_a").cumcount() + 1).reset_index(drop=True)
