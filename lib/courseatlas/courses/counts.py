"""Counts of courses taken near each other, such as the pairs that skip-gram would see in an average pass."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

T = TypeVar("T")
PART = 150_000  # rows counted at a time, which bounds memory
ORDER_MEMORY = 0.7, 6  # the decay per term, and the terms looked back


def in_parts(work: Callable[[slice], T], edges: list[int], workers: int) -> Iterator[T]:
    """Results in order, so that their sum is the same on any number of cores."""
    parts = list(map(slice, edges, edges[1:]))
    with ThreadPoolExecutor(workers) as pool:
        for start in range(0, len(parts), 4 * workers):
            yield from pool.map(work, parts[start : start + 4 * workers])


def keep_rates(frequency: np.ndarray, sample: float) -> np.ndarray:
    """The chance that down-sampling keeps an enrollment in each course, by gensim's formula."""
    if not sample:
        return np.ones(len(frequency))
    scarcity = sample * frequency.sum() / np.maximum(frequency, 1)
    return np.minimum(1, np.sqrt(scarcity) + scarcity)


def closeness(window: int, kept: float = 1) -> np.ndarray:
    """The chance that courses 1, 2, ... places apart form a pair.

    word2vec draws each window from 1 to `window`, after down-sampling has thinned the courses between them.
    """
    between = kept * np.arange(np.ceil(window / max(kept, 0.25)))
    return 1 - between / window


def term_edges(rows: pd.DataFrame) -> np.ndarray:
    """The row at which each block starts, and then the end. A block is one student's term."""
    changes = (np.diff(rows.student.to_numpy()) != 0) | (np.diff(rows.term.to_numpy()) != 0)
    return np.flatnonzero(np.r_[True, changes, True]).astype(np.int32)


def spans(first: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns and row edges of a sparse table in which each row holds a run of columns from its `first`."""
    edges = np.r_[0, lengths.cumsum()].astype(np.int32)
    return np.arange(edges[-1], dtype=np.int32) - np.repeat(np.int32(edges[:-1] - first), lengths), edges


def block_weights(edges: np.ndarray, student: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """Earlier block by later block: the weight of a pair with one course in each.

    Over all shuffles, every such pair is equally close, so each gets an equal share of the blocks' total.
    """
    start, end, blocks = edges[:-1], edges[1:], np.arange(len(student), dtype=np.int32)
    sizes, kind = np.unique(end - start, return_inverse=True)
    # total[n] is the weight of all pairs among n courses in a row.
    total = np.r_[0, 0, np.pad(weights, (0, 2 * sizes.max())).cumsum().cumsum()]
    m, n, gap = np.ix_(sizes, sizes, np.arange(len(weights)))
    across = (total[m + gap + n] - total[m + gap] - total[gap + n] + total[gap]) / (m * n)
    within = total[sizes] / np.maximum(sizes * (sizes - 1), 1)

    # A block is linked to itself, and to the same student's later blocks within the window.
    links = (
        np.minimum(student.searchsorted(student, "right"), start.searchsorted(end + len(weights))) - blocks
    )
    later, rows = spans(blocks, links)
    # A link's place in `across` is the sum of a part from each of its blocks.
    place = np.repeat(kind * across[0].size - end, links) + (kind * len(weights) + start).take(later)
    weight = across.astype(np.float32).take(place, mode="clip")
    weight[rows[:-1]] = within[kind]
    return sparse.csr_array((weight, later, rows), (len(blocks), len(blocks)))


def by_term(rows: pd.DataFrame) -> tuple[sparse.csr_array, np.ndarray]:
    """Blocks by courses, with 1 where a block has the course; and each block's student."""
    edges, course = term_edges(rows), rows.course.cat
    shape = len(edges) - 1, len(course.categories)
    taken = sparse.csr_array((np.ones(len(rows), np.float32), course.codes.to_numpy(np.int32), edges), shape)
    return taken, rows.student.to_numpy()[edges[:-1]]


def earlier(student: np.ndarray, decay: float, window: int) -> sparse.csr_array:
    """Blocks by blocks: weight 1 for the same student's previous one, `decay` for the one before, and so on."""
    blocks = np.arange(len(student), dtype=np.int32)
    links = np.minimum(blocks - student.searchsorted(student), window)
    before, rows = spans(blocks - links, links)
    weight = np.float32(decay ** np.arange(window)).take(np.repeat(blocks - 1, links) - before)
    return sparse.csr_array((weight, before, rows), (len(student), len(student)))


def summed(
    count: Callable[[pd.DataFrame], sparse.csr_array], enrollments: pd.DataFrame, workers: int
) -> sparse.csr_array:
    """A table of counts, made from a part of the students at a time."""
    student = enrollments.student.to_numpy()
    edges = [*np.unique(np.searchsorted(student, student[::PART])), len(student)]
    return reduce(add, in_parts(lambda rows: count(enrollments.iloc[rows]), edges, workers))


def count_pairs(enrollments: pd.DataFrame, window: int, sample: float, workers: int = 1) -> sparse.csr_array:
    """Courses by courses: how often each is expected in the other's window. A course is not its own context."""
    frequency = enrollments.course.value_counts(sort=False).to_numpy()
    keep = keep_rates(frequency, sample).astype(np.float32)
    weights = closeness(window, float(np.average(keep, weights=frequency)))

    def count(rows: pd.DataFrame) -> sparse.csr_array:
        """Earlier course by later course; a pair within one term is split between its two orders."""
        taken, student = by_term(rows)
        return taken.T.tocsr() @ (block_weights(taken.indptr, student, weights) @ taken)

    ordered = summed(count, enrollments, workers)
    pairs = ordered + ordered.T
    row = np.repeat(np.arange(len(keep), dtype=np.int32), np.diff(pairs.indptr))
    pairs.data *= keep[row] * keep[pairs.indices] * (row != pairs.indices)
    pairs.eliminate_zeros()
    return pairs


def count_order(enrollments: pd.DataFrame, workers: int = 1) -> list[sparse.csr_array]:
    """Three tables of courses by courses: what a course's students took before it, alongside it and after it."""

    def count(rows: pd.DataFrame) -> sparse.csr_array:
        taken, student = by_term(rows)
        return taken.T.tocsr() @ sparse.hstack([earlier(student, *ORDER_MEMORY) @ taken, taken], "csr")

    both = summed(count, enrollments, workers)
    before, alongside = both[:, : both.shape[0]], both[:, both.shape[0] :]
    alongside -= sparse.diags_array(alongside.diagonal())
    return [before, alongside, before.T.tocsr()]
