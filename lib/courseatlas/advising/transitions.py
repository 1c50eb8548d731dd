"""Cheap evidence about a student's next courses: each signal is a weighted history times a table."""

from itertools import combinations
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from courseatlas.courses.counts import by_term, earlier
from courseatlas.courses.embedding import train
from courseatlas.courses.sequences import full_terms, students_by
from courseatlas.courses.space import unit

CORE = 3000  # the two regressions cost the cube of their size, so they cover the most-taken courses
PAIR_SLOTS = 1 << 23  # exact up to 4,096 courses; beyond, a few pairs share a slot
PAIR_WINDOW = 5  # the latest courses, among which pairs are formed
LONG_HISTORY = 10  # terms; a longer history counts for no more than one of this length
MOVE_MEMORY, RIDGE_MEMORY = (0.6, 8), (0.8, 12)  # the decay per term, and the terms looked back
PRIOR, PAIR_PRIOR = 5, 3  # made-up students, who shrink a share that rests on few real ones
RIDGE_PENALTY, EASE_PENALTY = 100, 30
# The tables, each with a weighting of the history, that the re-ranker sees beside the blend's.
USED = [
    *(("EASE", "slow"), ("ridge", "last"), ("forward", "all"), ("backward", "slow"), ("previous", "last")),
    *((table, history) for table in ("forward", "next") for history in ("last", "second", "third")),
]


def terms_after(rows: pd.DataFrame) -> np.ndarray:
    """For each row, how many later terms its student has."""
    return rows.groupby("student").term.rank(method="dense", ascending=False).to_numpy(np.float32) - 1


def majors_in(rows: pd.DataFrame) -> pd.Series:
    """In one spelling, and blank where not known."""
    majors = rows.get("major", pd.Series("", rows.index)).astype("category")
    return (
        majors.map(lambda name: normalize("NFKC", str(name)).casefold().strip(" ."), "ignore")
        .astype(str)
        .fillna("")
    )


def latest_majors(rows: pd.DataFrame) -> pd.Series:
    """By student, from rows in time order. Missing where none is known."""
    return majors_in(rows).replace("", None).groupby(rows.student).last()


def matrix(weights: Any, rows: Any, columns: Any, shape: tuple[int, int]) -> sparse.csr_array:
    weights = np.broadcast_to(weights, len(rows)).astype(np.float32)
    return sparse.csr_array((weights, (np.int32(rows), np.int32(columns))), shape)


def shares(counts: sparse.sparray, prior: float = 1e-9) -> sparse.csr_array:
    """Each row over its sum. The prior shrinks rows that rest on little."""
    scaled = sparse.csr_array(counts, copy=True)
    scaled.data = scaled.data / np.repeat(scaled.sum(axis=1) + prior, np.diff(scaled.indptr))
    return scaled


def dense(block: Any) -> np.ndarray:
    return block.toarray() if sparse.issparse(block) else block


def recent_pairs(rows: pd.DataFrame, ends: np.ndarray) -> sparse.csr_array:
    """For each row number in `ends`, the unordered pairs among that student's latest rows up to it."""
    student, course = rows.student.to_numpy(), rows.course.cat.codes.to_numpy(np.int64)
    parts = []
    for near, far in combinations(range(PAIR_WINDOW), 2):
        found = np.flatnonzero((ends >= far) & (student[np.maximum(ends - far, 0)] == student[ends]))
        both = course[ends[found] - near], course[ends[found] - far]
        low, high = np.minimum(*both), np.maximum(*both)
        slot = (high * (high - 1) // 2 + low) % PAIR_SLOTS
        parts.append((np.full(len(found), 0.75 ** (near + far)), found, slot))
    weights, found, slot = map(np.concatenate, zip(*parts, strict=True))
    return matrix(weights, found, slot, (len(ends), PAIR_SLOTS))


class Table(NamedTuple):
    """Courses by courses. From a to b it is `scale[a] * cells[place[a], place[b]]`."""

    cells: np.ndarray
    place: np.ndarray
    scale: np.ndarray

    def scores(self, history: sparse.csr_array, candidates: np.ndarray | None = None) -> np.ndarray:
        """The product with a history, or only each student's candidates in it, which is far less work."""
        weights, rows = history.data * self.scale[history.indices], self.place[history.indices]
        if candidates is None:
            placed = sparse.csr_array((weights, rows, history.indptr), (history.shape[0], len(self.cells)))
            return (placed @ self.cells).take(self.place, axis=1)
        down, across = np.array(self.cells.strides) // self.cells.itemsize
        wanted = np.repeat(across * self.place[candidates], np.diff(history.indptr), axis=0)
        wanted += down * rows[:, None]
        each = sparse.csr_array((weights, np.arange(len(rows)), history.indptr), (len(candidates), len(rows)))
        return each @ self.cells.ravel("K").take(wanted)


def over_core(cells: np.ndarray, core: np.ndarray, size: int) -> Table:
    """The courses outside the core share a last row and column of zeros."""
    place = np.full(size, len(core))
    place[core] = np.arange(len(core))
    return Table(np.pad(np.ascontiguousarray(cells), (0, 1)), place, np.ones(size, np.float32))


def both_ways(moves: sparse.sparray) -> list[Table]:
    """The shares of moves from each course, and to it. The two hold their large array in common."""
    cells, place = moves.toarray(order="C").astype(np.float32, copy=False), np.arange(moves.shape[0])
    return [Table(side, place, 1 / (side.sum(axis=1) + PRIOR)) for side in (cells, cells.T)]


def ridge(inputs: sparse.csr_array, targets: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    weighted = (sparse.diags_array(weights) @ inputs).T.tocsr()
    gram = dense(weighted @ inputs) + RIDGE_PENALTY * np.eye(inputs.shape[1], dtype=np.float32)
    return linalg.solve(gram, dense(weighted @ targets), assume_a="pos")


def ease(taken: sparse.csr_array) -> np.ndarray:
    """A ridge regression of each course on all the others, in closed form."""
    identity = np.eye(taken.shape[1], dtype=np.float32)
    inverse = linalg.inv(dense(taken.T @ taken) + EASE_PENALTY * identity, assume_a="pos")
    return identity - inverse / np.diag(inverse)


def course_traits(rows: pd.DataFrame, after: np.ndarray, length: np.ndarray, calendar: bool) -> np.ndarray:
    """When in a history each course is taken, its size, and its size in each of the last three full terms."""
    course = rows.course.cat.codes.to_numpy()
    term = rows.term.to_numpy()
    size = len(rows.course.cat.categories)
    popularity = np.bincount(course, minlength=size).astype(np.float32)
    timing = [after == 0, (after + 0.5) / length, np.log(length - after)]
    shrunk = [(np.bincount(course, t, size) + PRIOR * t.mean()) / (popularity + PRIOR) for t in timing]
    latest = [*full_terms(rows)[::-1], -1, -1][: 3 * calendar]
    recent = [np.bincount(course[term == each], minlength=size) for each in latest]
    return np.column_stack([*shrunk, *np.log1p(np.vstack([popularity, *recent]))]).astype(np.float32)


class Signals:
    """Tables of courses by courses, learned from enrollments. A step is one student's term."""

    def __init__(self, rows: pd.DataFrame, calendar: bool, seed: int = 0) -> None:
        student, course = rows.student.to_numpy(), rows.course.cat.codes.to_numpy()
        self.size = size = len(rows.course.cat.categories)
        self.popularity = np.bincount(course, minlength=size).astype(np.float32)
        self.vectors = train(rows, seed=seed).unit

        major = majors_in(rows)
        self.majors = pd.Index(sorted(set(major.unique()) - {""}))
        by_major = students_by(rows, major)
        self.in_major, self.majors_of = shares(by_major.T, PRIOR), shares(by_major, PRIOR)

        after = terms_after(rows)
        length = pd.Series(after).groupby(student).transform("max").to_numpy() + 1
        self.traits = course_traits(rows, after, length, calendar)

        steps, whose = by_term(rows)
        starts = steps.indptr[:-1].copy()
        damped = sparse.diags_array(np.minimum(1, LONG_HISTORY / length[starts])) @ steps
        moves = (earlier(whose, *MOVE_MEMORY) @ steps).T.tocsr() @ damped
        next_moves = (earlier(whose, 1, 1) @ steps).T.tocsr() @ steps
        followed = np.flatnonzero(whose[1:] == whose[:-1]) + 1
        self.after_pair = shares(recent_pairs(rows, starts[followed] - 1).T @ damped[followed], PAIR_PRIOR)

        largest = np.argsort(-self.popularity, kind="stable")[:CORE]
        core = matrix(1, largest, np.arange(len(largest)), (size, len(largest)))
        before = earlier(whose, *RIDGE_MEMORY) @ steps @ core
        lateness = (1 + after[starts]) ** -0.7  # a step far from the end of a history counts for less
        histories = matrix(length**-0.5, student, course, (student.max() + 1, size)) @ core
        self.tables = {
            "ridge": over_core(ridge(before, steps @ core, lateness), largest, size),
            "EASE": over_core(ease(histories), largest, size),
        }
        self.tables["forward"], self.tables["backward"] = both_ways(moves)
        self.tables["next"], self.tables["previous"] = both_ways(next_moves)


class Histories:
    """The signals for a batch of students, each as an array of students by courses."""

    def __init__(self, signals: Signals, rows: pd.DataFrame) -> None:
        self.signals, after = signals, terms_after(rows)
        student, self.students = pd.factorize(rows.student)
        weights = {"all": 1, "slow": 0.8**after, "fast": 0.5**after}
        weights |= {name: after == age for age, name in enumerate(["last", "second", "third"])}
        shape = len(self.students), signals.size
        self.history = {
            n: shares(matrix(w, student, rows.course.cat.codes, shape)) for n, w in weights.items()
        }
        for history in self.history.values():
            history.eliminate_zeros()
        self.taken = self.history["all"].sign()
        self.pairs = recent_pairs(rows, np.bincount(student).cumsum() - 1)

        # A major that is not known is guessed from who else takes the student's courses.
        stated = signals.majors.get_indexer(latest_majors(rows).reindex(self.students))
        known = np.flatnonzero(stated >= 0)
        guessed = shares((self.history["slow"] @ signals.majors_of).power(3)).multiply(stated[:, None] < 0)
        self.in_major = dense((matrix(1, known, stated[known], guessed.shape) + guessed) @ signals.in_major)

    def score(self, table: str, history: str) -> np.ndarray:
        if table == "vectors":
            return unit(self.history[history] @ self.signals.vectors) @ self.signals.vectors.T
        return self.signals.tables[table].scores(self.history[history])

    def features(self, candidates: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
        """Students by candidates by features. `known` are scores that the caller has already."""
        signals, at = self.signals, (np.arange(len(candidates))[:, None], candidates)
        chances = [scores[at] for scores in known] + [dense(shares(self.pairs) @ signals.after_pair)[at]]
        chances += [
            signals.tables[table].scores(self.history[history], candidates) for table, history in USED
        ]
        profiles = np.stack([unit(history @ signals.vectors) for history in self.history.values()], axis=2)
        habits = [self.history[history] @ signals.traits[:, :4] for history in ("last", "slow")]
        focus = np.einsum("sd,sdh->sh", profiles[:, :, 0], profiles[:, :, 3:5])
        student = np.column_stack([*habits, focus, np.log(self.taken.sum(axis=1))])
        return np.dstack(
            [
                np.arcsinh(1000 * np.dstack(chances)),  # like a logarithm, but defined at and below zero
                signals.vectors[candidates] @ profiles,
                signals.traits[candidates],
                np.repeat(student[:, None], candidates.shape[1], axis=1),
            ]
        )
