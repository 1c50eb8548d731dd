"""Next courses: a blend of signals makes a shortlist, and a small network puts it in order."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from courseatlas import AtlasError
from courseatlas.courses.semantics import top
from courseatlas.courses.signals import Reading, Signals, dense, matrix, terms_after
from courseatlas.courses.validation import components

SHORTLIST = 80
SAME_CREDIT = ["cross_listed", "equivalent", "honors", "online"]
FEWEST_LESSONS = 300  # with fewer students to learn from, the blend's order stands


def hold_out(
    rows: pd.DataFrame, calendar: bool, seed: int = 0, split: str = "test"
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Rows to train on, the held-out students' histories, and the new courses that they took next.

    With calendar terms, nobody's last term is trained on. Without, a tenth of the students are held out whole.
    """
    lot = np.random.default_rng(seed).random(rows.student.max() + 1)[rows.student]
    final, size = last(rows, calendar), rows.groupby("student").course.transform("size")
    share = min(0.5 if calendar else 0.1, 10_000 / rows.student[final].nunique())
    held = lot // share == ["validation", "test"].index(split)
    answers = rows[held & final & ~rows.duplicated(["student", "course"]) & (size >= 3)]
    histories = rows[~final & rows.student.isin(answers.student)]
    return rows[~final if calendar else ~held], histories, answers[answers.student.isin(histories.student)]


def last(rows: pd.DataFrame, calendar: bool) -> np.ndarray:
    """Marks the last term: the institution's, or without a calendar each student's own."""
    return (rows.term == rows.term.max()).to_numpy() if calendar else terms_after(rows) == 0


def recall(suggested: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Students by methods: the share of the student's next courses that were suggested."""
    hits = suggested.merge(answers, on=["student", "course"]).groupby(["student", "method"]).size()
    wanted = answers.groupby("student").size()
    found = hits.unstack().reindex(index=wanted.index, columns=suggested.method.unique())
    return found.fillna(0).div(wanted, axis=0)


class Restrictions:
    """Courses that share a credit stand in for one another, and every stated prerequisite is required."""

    def __init__(self, courses: pd.Index, relations: pd.DataFrame | None) -> None:
        size, credit = len(courses), np.arange(len(courses))
        self.required = sparse.csr_array((size, size), dtype=np.float32)
        if relations is not None:
            group = components(relations[relations.kind.isin(SAME_CREDIT)])
            rows = courses.get_indexer(group.index)
            credit[rows] = pd.Series(rows).groupby(group.to_numpy()).transform("min")
            stated = relations[relations.kind == "prerequisite"]
            before, after = courses.get_indexer(stated.course_a), courses.get_indexer(stated.course_b)
            self.required = matrix(credit[before] != credit[after], before, after, (size, size))
        credits = matrix(1, np.arange(size), credit, (size, size))
        self.same = credits @ credits.T

    def closed(self, taken: sparse.csr_array) -> np.ndarray:
        """Students by courses: taken, credited under another id, or short of a prerequisite."""
        credited = (taken @ self.same).sign()
        return (dense(credited) > 0) | (dense(credited @ self.required) < self.required.sum(axis=0))


def fit_ranker(features: np.ndarray, chosen: np.ndarray, seed: int = 0) -> Callable[[np.ndarray], np.ndarray]:
    """One hidden layer and a softmax over each shortlist, by Adam. scikit-learn has no such listwise loss."""
    rng, width, steps = np.random.default_rng(seed), features.shape[2], min(len(features) // 12, 3200)
    mean, spread = features[:2000].mean(axis=(0, 1)), features[:2000].std(axis=(0, 1)) + 1e-3
    sizes = {(width, 96): width**-0.5, (96,): 0.1, (96, 1): 0.1}
    inner, bias, outer = weights = [rng.normal(0, s, shape).astype(np.float32) for shape, s in sizes.items()]
    moments = [np.zeros((2, *w.shape), np.float32) for w in weights]
    for step, batch in enumerate(rng.integers(len(features), size=(steps, 64)), 1):
        x = ((features[batch] - mean) / spread).reshape(-1, width)
        hidden = np.maximum(x @ inner + bias, 0)
        scores = (hidden @ outer).reshape(len(batch), -1)
        odds, truth = softmax(scores, axis=1), chosen[batch].astype(np.float32)
        # Lists that are right already count for less: the aim is the top ten, not the top one.
        doubt = (1 - (odds * truth).sum(axis=1, keepdims=True)) ** 2
        error = (doubt * (odds - truth / truth.sum(axis=1, keepdims=True))).reshape(-1, 1)
        back = (hidden > 0) * error
        slopes = [x.T @ back * outer.T, back.sum(axis=0) * outer[:, 0], hidden.T @ error]
        for weight, (first, second), slope in zip(weights, moments, slopes, strict=True):
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            weight -= 0.01 * (1 - step / steps) * first / (np.sqrt(second / (1 - 0.99**step)) + 1e-6)
    return lambda new: np.maximum((new - mean) / spread @ inner + bias, 0) @ outer[:, 0]


class Recommender:
    """`relations` are the rules to respect. The re-ranker learns from the last term of `lessons` students."""

    def __init__(
        self,
        rows: pd.DataFrame,
        calendar: bool,
        relations: pd.DataFrame | None = None,
        lessons: int = 60_000,
        seed: int = 0,
    ) -> None:
        self.courses, self.ranker = rows.course.cat.categories, None
        self.restrictions = Restrictions(self.courses, relations)
        final = last(rows, calendar)
        pupils = np.intersect1d(rows.student[final], rows.student[~final])
        pupil = rows.student.isin(np.random.default_rng(seed).permutation(pupils)[:lessons]).to_numpy()
        if min(len(pupils), lessons) >= FEWEST_LESSONS:
            # Signals that had seen the answers would look better to the re-ranker than they are.
            signals = Signals(rows[~final if calendar else ~(final & pupil)], calendar, seed)
            answers = matrix(
                final, rows.student, rows.course.cat.codes, (rows.student.max() + 1, signals.size)
            )
            features, chosen = [], []
            for reading, closed in self.batches(signals, rows[pupil & ~final]):
                candidates, described = shortlist(reading, closed, SHORTLIST)
                hit = np.take_along_axis((dense(answers[reading.students]) > 0) & ~closed, candidates, 1)
                features.append(described[hit.any(axis=1)])
                chosen.append(hit[hit.any(axis=1)])
            if sum(map(len, chosen)) >= FEWEST_LESSONS:
                self.ranker = fit_ranker(np.concatenate(features), np.concatenate(chosen), seed)
        self.signals = Signals(rows, calendar, seed)

    def batches(self, signals: Signals, histories: pd.DataFrame) -> Iterator[tuple[Reading, np.ndarray]]:
        for _, rows in histories.groupby(pd.factorize(histories.student)[0] // 1000):
            reading = Reading(signals, rows)
            yield reading, self.restrictions.closed(reading.taken)

    def suggest(self, histories: pd.DataFrame, k: int = 10, baselines: bool = False) -> pd.DataFrame:
        """Rows of method, student, rank and course. A student with few open courses gets fewer than k."""
        found = []
        for reading, closed in self.batches(self.signals, histories):
            candidates, described = shortlist(reading, closed, max(SHORTLIST, k))
            order = self.ranker(described) if self.ranker else -np.arange(candidates.shape[1])
            ranked = np.full(closed.shape, -np.inf, np.float32)
            np.put_along_axis(ranked, candidates, order, 1)
            methods = simple_methods(reading) if baselines else {}
            for method, scores in (methods | {"re-ranked blend": ranked}).items():
                best = top(np.where(closed, -np.inf, scores), k)
                row, rank = np.nonzero(~np.take_along_axis(closed, best, 1))
                columns = {"student": reading.students[row], "rank": rank + 1}
                found.append(
                    pd.DataFrame({"method": method, **columns, "course": self.courses[best[row, rank]]})
                )
        return pd.concat(found, ignore_index=True)

    def next_courses(self, terms: Sequence[str | Sequence[str]], k: int = 10) -> list[str]:
        """Suggestions for one student. `terms` has a course, or a list of them, for each term in order."""
        taken = pd.Series([terms] if isinstance(terms, str) else terms, dtype=object).explode().dropna()
        if unknown := [course for course in taken if course not in self.courses]:
            raise AtlasError(f"This run has no course {unknown[0]!r}. It may have had too few students.")
        if taken.empty or k < 1:
            raise AtlasError("Give at least one course that the student has taken, and a k of 1 or more.")
        course = pd.Categorical(taken, self.courses)
        return self.suggest(
            pd.DataFrame({"student": 0, "term": taken.index, "course": course}), k
        ).course.tolist()


def simple_methods(reading: Reading) -> dict[str, np.ndarray]:
    return {
        "popularity": reading.signals.popularity,
        "nearest vectors": reading.score("vectors", "fast"),
        "transitions": reading.score("forward", "fast"),
        "EASE": reading.score("EASE", "all"),
    }


def shortlist(reading: Reading, closed: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Each student's best open courses by a fixed blend, in order, and their features."""
    parts = [reading.score("ridge", "slow"), reading.score("forward", "fast"), reading.score("EASE", "all")]
    blend = 4 * parts[0] + parts[1] + parts[2] + 1e-7 * reading.signals.traits[:, 3]  # ties go to the popular
    candidates = top(np.where(closed, -np.inf, blend), length)
    return candidates, reading.features(candidates, [blend, *parts])
