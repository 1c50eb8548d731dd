"""A vector per course, and the two questions that we ask of any score: who is best, and where is this one?"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

BLOCK = 500  # queries scored at a time, which bounds memory
TIE = 1e-6  # cosines this close are equal: the difference is rounding, which varies between processors

Scorer = Callable[[slice], np.ndarray]  # some of the queries, by all candidates


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to length 1 along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def top(scores: np.ndarray, k: int = 10, tie: float = 0) -> np.ndarray:
    """The columns of each row's k highest scores, best first. Of tied columns, the earlier comes first."""
    k = min(k, scores.shape[1])
    last = np.partition(scores, -k, axis=1)[:, -k, None]
    chosen = scores >= last - tie
    crowded = np.flatnonzero(np.count_nonzero(chosen, axis=1) > k)
    sure = scores[crowded] > last[crowded] + tie
    tied = chosen[crowded] & ~sure
    chosen[crowded] = sure | (tied & (tied.cumsum(axis=1) <= k - sure.sum(axis=1, keepdims=True)))
    columns = np.flatnonzero(chosen).reshape(len(scores), k) % scores.shape[1]
    return in_order(columns, np.take_along_axis(scores, columns, 1), tie)


def in_order(columns: np.ndarray, scores: np.ndarray, tie: float) -> np.ndarray:
    """Each row's columns by falling score, and by their own number within a run of tied scores."""
    order = np.argsort(-scores, axis=1)
    columns = np.take_along_axis(columns, order, 1)
    scores = np.take_along_axis(scores, order, 1)
    falls = np.zeros(columns.shape, bool)
    falls[:, 1:] = scores[:, 1:] < scores[:, :-1] - tie
    return np.take_along_axis(columns, np.lexsort((columns, falls.cumsum(axis=1))), 1)


def blocks(score: Scorer, queries: int, exclude: np.ndarray | None) -> Iterator[tuple[slice, np.ndarray]]:
    """`exclude` has a row for each query, of the candidates that it may not choose."""
    for start in range(0, queries, BLOCK):
        part = slice(start, start + BLOCK)
        scores = score(part)
        if exclude is not None:
            np.put_along_axis(scores, exclude[part], -np.inf, 1)
        yield part, scores


def best(
    score: Scorer, queries: int, k: int, exclude: np.ndarray | None = None, tie: float = TIE
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's k best candidates, and their scores."""
    chosen, values = [], []
    for _, scores in blocks(score, queries, exclude):
        chosen.append(top(scores, k, tie))
        values.append(np.take_along_axis(scores, chosen[-1], 1))
    return np.vstack(chosen), np.vstack(values)


def places(score: Scorer, targets: np.ndarray, exclude: np.ndarray) -> np.ndarray:
    """The place of each query's target, from 1. Ties count against it, so equal scores cannot do well."""
    found = np.empty(len(targets), int)
    for part, scores in blocks(score, len(targets), exclude):
        found[part] = (scores >= np.take_along_axis(scores, targets[part, None], 1) - TIE).sum(axis=1)
    return found


@dataclass(frozen=True, eq=False)
class Space:
    courses: pd.Index
    vectors: np.ndarray

    @cached_property
    def unit(self) -> np.ndarray:
        return unit(self.vectors)

    def __getitem__(self, course: str) -> np.ndarray:
        return self.vectors[self.courses.get_loc(course)]

    def rows(self, courses: Iterable[str]) -> np.ndarray:
        """The row number of each course."""
        names = np.array(list(courses), dtype=object)
        rows = self.courses.get_indexer(names)
        if (rows < 0).any():
            raise KeyError(f"no vector for {names[rows < 0][0]}")
        return rows

    def nearest(self, query: str | np.ndarray, k: int = 10, exclude: Iterable[str] = ()) -> pd.Series:
        """The k courses with the highest cosine to a vector, or to a course (which is left out)."""
        if isinstance(query, str):
            return self.nearest(self[query], k, [query, *exclude])
        cosines = pd.Series(self.unit @ unit(query), index=self.courses, name="cosine")
        cosines = cosines.drop(list(exclude), errors="ignore")
        return cosines.iloc[top(cosines.to_numpy()[None], k, TIE)[0]] if len(cosines) else cosines

    def neighbors(self, k: int = 10, rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """`nearest` for every course at once, or for those in some rows: row numbers, and cosines."""
        size = len(self.courses)
        asked = np.arange(size) if rows is None else rows
        return best(
            lambda part: self.unit[asked[part]] @ self.unit.T, len(asked), min(k, size - 1), asked[:, None]
        )

    def ranks(self, queries: np.ndarray, targets: np.ndarray, exclude: np.ndarray) -> np.ndarray:
        """Each target row's place among the neighbors of its query vector, leaving out the excluded rows."""
        return places(lambda part: unit(queries[part]) @ self.unit.T, targets, exclude)
