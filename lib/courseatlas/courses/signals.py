"""Cheap evidence about a student's next courses: each signal is a weighted history times a table."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from courseatlas.courses.embedding import train
from courseatlas.courses.space import unit

CORE = 3000  # the two regressions cost the cube of their size, so they cover the most-taken courses
DENSE = 5000  # up to this many courses, dense tables are small and several times faster
PAIR_SLOTS = 1 << 23  # exact up to 4,096 courses; beyond, a few pairs share a slot
USED = [
    *(("EASE", "slow"), ("ridge", "last"), ("forward", "all"), ("backward", "slow"), ("previous", "last")),
    *((table, history) for table in ("forward", "next") for history in ("last", "second", "third")),
]


def terms_after(rows: pd.DataFrame) -> np.ndarray:
    """For each row, how many later terms its student has."""
    return rows.groupby("student").term.rank(method="dense", ascending=False).to_numpy(np.float32) - 1


def matrix(weights: Any, rows: Any, columns: Any, shape: tuple[int, int]) -> sparse.csr_array:
    weights = np.broadcast_to(weights, len(rows)).astype(np.float32)
    return sparse.csr_array((weights, (np.int32(rows), np.int32(columns))), shape)


def shares(counts: sparse.sparray, prior: float = 1e-9) -> sparse.csr_array:
    """Each row over its sum. The prior shrinks rows that rest on little."""
    return (sparse.diags_array(1 / (counts.sum(axis=1) + prior)) @ counts).tocsr()


def dense(block: Any) -> np.ndarray:
    return block.toarray() if sparse.issparse(block) else block


def earlier(owner: np.ndarray, decay: float, window: int) -> sparse.csr_array:
    """Steps by steps: weight 1 for the same student's previous step, `decay` for the one before, and so on."""
    later = [np.flatnonzero(owner[gap:] == owner[:-gap]) + gap for gap in range(1, window + 1)]
    gap = np.repeat(np.arange(1, window + 1), [len(steps) for steps in later])
    step = np.concatenate(later)
    return matrix(decay ** (gap - 1), step, step - gap, (len(owner), len(owner)))


def recent_pairs(rows: pd.DataFrame, ends: np.ndarray, window: int) -> sparse.csr_array:
    """For each row number in `ends`, the unordered pairs among that student's `window` rows up to it."""
    student, course = rows.student.to_numpy(), rows.course.cat.codes.to_numpy(np.int64)
    parts = []
    for near, far in combinations(range(window), 2):
        found = np.flatnonzero((ends >= far) & (student[np.maximum(ends - far, 0)] == student[ends]))
        low, high = np.sort([course[ends[found] - near], course[ends[found] - far]], axis=0)
        slot = (high * (high - 1) // 2 + low) % PAIR_SLOTS
        parts.append((np.full(len(found), 0.75 ** (near + far)), found, slot))
    weights, found, slot = map(np.concatenate, zip(*parts, strict=True))
    return matrix(weights, found, slot, (len(ends), PAIR_SLOTS))


class Signals:
    """Tables learned from enrollments. A step is one student's term."""

    def __init__(self, rows: pd.DataFrame, calendar: bool, seed: int = 0) -> None:
        student, course, term = (
            rows.student.to_numpy(),
            rows.course.cat.codes.to_numpy(),
            rows.term.to_numpy(),
        )
        self.size = size = len(rows.course.cat.categories)
        opens = np.r_[True, (np.diff(student) != 0) | (np.diff(term) != 0)]
        starts, after = np.flatnonzero(opens), terms_after(rows)
        owner, length = student[starts], pd.Series(after).groupby(student).transform("max").to_numpy() + 1
        steps = matrix(1, opens.cumsum() - 1, course, (len(starts), size))
        self.popularity = np.bincount(course, minlength=size).astype(np.float32)
        self.vectors = train(rows, seed=seed).unit

        # A very long history counts for less, and so does a step far from the end of one.
        modest = sparse.diags_array(np.minimum(1, 10 / length[starts])) @ steps
        late = sparse.diags_array((1 + after[starts]) ** -0.7)
        moves = (earlier(owner, 0.6, 8) @ steps).T @ modest
        next_moves = (earlier(owner, 1, 1) @ steps).T @ steps
        core = matrix(1, top := np.argsort(-self.popularity)[:CORE], np.arange(len(top)), (size, len(top)))
        before = earlier(owner, 0.8, 12) @ steps @ core
        weighted = (late @ before).T.tocsr()
        gram = dense(weighted @ before) + 100 * np.eye(len(top), dtype=np.float32)
        ridge = linalg.solve(gram, dense(weighted @ (steps @ core)), assume_a="pos")
        whole = matrix(length**-0.5, student, course, (student.max() + 1, size)) @ core
        inverse = linalg.inv(dense(whole.T @ whole) + 30 * np.eye(len(top), dtype=np.float32), assume_a="pos")
        ease = np.eye(len(top), dtype=np.float32) - inverse / np.diag(inverse)
        tables = {
            "ridge": core @ sparse.csr_array(ridge) @ core.T,
            "EASE": core @ sparse.csr_array(ease) @ core.T,
            "forward": shares(moves, 5),
            "backward": shares(moves.T, 5),
            "next": shares(next_moves, 5),
            "previous": shares(next_moves.T, 5),
        }
        self.tables = {name: dense(table) if size <= DENSE else table for name, table in tables.items()}
        followed = np.flatnonzero(owner[1:] == owner[:-1]) + 1
        self.after_pair = shares(recent_pairs(rows, starts[followed] - 1, 5).T @ modest[followed], 3)

        # When in a history each course is taken, and whether it ran in each of the last three terms.
        timing = [after == 0, (after + 0.5) / length, np.log(length - after)]
        traits = [(np.bincount(course, t, size) + 5 * t.mean()) / (self.popularity + 5) for t in timing]
        counts: list[np.ndarray] = [self.popularity]
        counts += [
            np.bincount(course[term == term.max() - ago], minlength=size) for ago in range(3 * calendar)
        ]
        self.traits = np.column_stack([*traits, *np.log1p(counts)]).astype(np.float32)


class Reading:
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
        self.pairs = recent_pairs(rows, np.bincount(student).cumsum() - 1, 5)

    def score(self, table: str, history: str) -> np.ndarray:
        if table == "vectors":
            return unit(self.history[history] @ self.signals.vectors) @ self.signals.vectors.T
        return dense(self.history[history] @ self.signals.tables[table])

    def features(self, candidates: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
        """Students by candidates by features. `known` are scores that the caller has already."""
        signals, at = self.signals, (np.arange(len(candidates))[:, None], candidates)
        chances = [scores[at] for scores in known] + [dense(shares(self.pairs) @ signals.after_pair)[at]]
        chances += [self.score(table, history)[at] for table, history in USED]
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
