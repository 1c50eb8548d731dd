"""A vector per course, and the questions we ask of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale to length 1 along the last axis. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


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
        return cosines.drop(list(exclude), errors="ignore").nlargest(k)
