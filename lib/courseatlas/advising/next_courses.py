"""Next courses: a blend of signals makes a shortlist, and a small network puts it in order."""

import logging
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from courseatlas import AtlasError
from courseatlas.advising.ranker import Ranker
from courseatlas.advising.transitions import Histories, Signals, dense, latest_majors, matrix, terms_after
from courseatlas.courses.sequences import full_terms
from courseatlas.courses.space import top
from courseatlas.courses.validation import components
from courseatlas.thresholds import WAIVABLE

SHORTLIST = 80
MANY_EXAMPLES = 20_000  # from here on, the better half of each shortlist teaches as much as the whole
VERSIONS = ["cross_listed", "honors", "online"]  # of one course
FEWEST_EXAMPLES = 300  # with fewer students to learn from, the blend's order stands
UNSTATED = {"term": 0, "major": "", "failed": False}
log = logging.getLogger(__name__)


def up_to_last_term(rows: pd.DataFrame, calendar: bool) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows that far, and a mark on the last term: the last full one, or without a calendar each student's own."""
    if not calendar:
        return rows, terms_after(rows) == 0
    last = full_terms(rows)[-1]
    rows = rows[rows.term <= last]
    return rows, (rows.term == last).to_numpy()


class Restrictions:
    """Courses that share a credit stand in for one another, and each group of prerequisites needs one course."""

    def __init__(self, courses: pd.Index, relations: pd.DataFrame | None) -> None:
        size = len(courses)
        rules = pd.DataFrame(relations).reindex(columns=["kind", "course_a", "course_b", "group"])
        rules = rules.astype(str).fillna("")
        rules = rules.assign(a=courses.get_indexer(rules.course_a), b=courses.get_indexer(rules.course_b))
        known = rules[(rules.a >= 0) & (rules.b >= 0)]

        def linked(kind: str) -> sparse.csr_array:
            pairs = known[known.kind == kind]
            return matrix(1, pairs.a, pairs.b, (size, size))

        def joined(kinds: list[str]) -> sparse.csr_array:
            """Courses by courses: tied by a chain of these relations, or one and the same."""
            group = components(rules[rules.kind.isin(kinds)]).reindex(courses)
            labels = np.where(group.isna(), np.arange(size), size + group)
            members = matrix(1, np.arange(size), pd.factorize(labels)[0], (size, size))
            return members @ members.T

        versions = joined(VERSIONS)
        self.same = joined([*VERSIONS, "equivalent"])
        # A chain of credit restrictions closes nothing: two courses that overlap a third may both be taken.
        overlaps = (versions @ (linked("equivalent") + linked("equivalent").T) @ versions).sign()
        # "No credit for A after B" must not close B to those who take A in order to reach it.
        leads = (versions @ (linked("prerequisite") + linked("sequence")) @ versions).sign()
        self.spent = versions + overlaps - overlaps * leads

        needs = rules[(rules.kind == "prerequisite") & (rules.b >= 0) & (rules.group != WAIVABLE)]
        alone = needs.course_a.where(needs.group == "", "")
        needs = needs.assign(need=needs.groupby([needs.b, needs.group, alone]).ngroup())
        # A group is waived if a student could meet it unseen, or by a stand-in for the course itself.
        first = self.same.argmax(axis=1)
        unseen = (needs.a < 0) | (first[needs.a] == first[needs.b])
        needs = needs[~needs.need.isin(needs.need[unseen])]
        need, names = pd.factorize(needs.need)
        self.meets = matrix(1, needs.a, need, (size, len(names)))
        self.required = matrix(1, need, needs.b, (len(names), size)).sign()

    def closed(self, taken: sparse.csr_array) -> np.ndarray:
        """Students by courses: taken, credited under another id, or short of a prerequisite."""
        met = (taken @ self.same @ self.meets).sign()
        return (dense(taken @ self.spent) > 0) | (dense(met @ self.required) < self.required.sum(axis=0))


class Recommender:
    """`relations` are the rules to respect. The re-ranker learns from the last term of `examples` students."""

    def __init__(
        self,
        rows: pd.DataFrame,
        calendar: bool,
        relations: pd.DataFrame | None = None,
        examples: int = 60_000,
        seed: int = 0,
        titles: pd.Series | None = None,
    ) -> None:
        self.courses = rows.course.cat.categories
        self.titles = self.courses.to_series() if titles is None else titles
        opening = rows[rows.term == rows.groupby("student").term.transform("min")]
        self.first_terms = opening.assign(major=opening.student.map(latest_majors(opening)))
        self.restrictions = Restrictions(self.courses, relations)
        self.ranker = self.learn_order(rows, calendar, examples, seed)
        self.signals = Signals(rows, calendar, seed)

    def learn_order(self, rows: pd.DataFrame, calendar: bool, examples: int, seed: int) -> Ranker | None:
        rows, final = up_to_last_term(rows, calendar)
        students = np.intersect1d(rows.student[final], rows.student[~final])
        students = np.random.default_rng(seed).permutation(students)[:examples]
        if len(students) < FEWEST_EXAMPLES:
            return None
        sampled = rows.student.isin(students).to_numpy()
        # Signals that had seen the answers would look better to the re-ranker than they are.
        signals = Signals(rows[~final if calendar else ~(final & sampled)], calendar, seed)
        answers = matrix(final, rows.student, rows.course.cat.codes, (rows.student.max() + 1, signals.size))
        length = SHORTLIST // 2 if len(students) >= MANY_EXAMPLES else SHORTLIST
        features, chosen = [], []
        for batch, closed in self.batches(signals, rows[sampled & ~final]):
            candidates, described = shortlist(batch, closed, length)
            at = np.arange(len(candidates))[:, None], candidates
            hit = (dense(answers[batch.students])[at] > 0) & ~closed[at]
            features.append(described[hit.any(axis=1)])
            chosen.append(hit[hit.any(axis=1)])
        if sum(map(len, chosen)) < FEWEST_EXAMPLES:
            return None
        return Ranker(np.concatenate(features), np.concatenate(chosen), seed)

    def batches(self, signals: Signals, histories: pd.DataFrame) -> Iterator[tuple[Histories, np.ndarray]]:
        for _, rows in histories.groupby(pd.factorize(histories.student)[0] // 1000):
            batch = Histories(signals, rows)
            yield batch, self.restrictions.closed(batch.taken)

    def suggest(self, histories: pd.DataFrame, k: int = 10, baselines: bool = False) -> pd.DataFrame:
        """Rows of method, student, rank and course. A student with few open courses gets fewer than k."""
        found = []
        for batch, closed in self.batches(self.signals, histories):
            candidates, described = shortlist(batch, closed, max(SHORTLIST, k))
            order = self.ranker(described) if self.ranker else -np.arange(candidates.shape[1])
            ranked = np.full(closed.shape, -np.inf, np.float32)
            np.put_along_axis(ranked, candidates, order, 1)
            methods = simple_methods(batch) if baselines else {}
            for method, scores in (methods | {"re-ranked blend": ranked}).items():
                best = top(np.where(closed, -np.inf, scores), k)
                row, rank = np.nonzero(~np.take_along_axis(closed, best, 1))
                columns = {"student": batch.students[row], "rank": rank + 1}
                found.append(
                    pd.DataFrame({"method": method, **columns, "course": self.courses[best[row, rank]]})
                )
        return pd.concat(found, ignore_index=True)

    def for_beginners(self, major: str | None, k: int) -> pd.Index:
        """What students most often take in their first term, in this major or else in any."""
        rows, nothing = self.first_terms, sparse.csr_array((1, len(self.courses)), dtype=np.float32)
        counts = [
            each.course.value_counts(sort=False).to_numpy() for each in (rows[rows.major == major], rows)
        ]
        order = np.lexsort((-counts[1], -counts[0]))
        return self.courses[order[~self.restrictions.closed(nothing)[0, order]][:k]]

    def retakes(self, rows: pd.DataFrame, most: int) -> pd.DataFrame:
        """Up to `most` courses that each student failed in their last two terms, and has no credit for."""
        student, passed = pd.factorize(rows.student)[0], ~rows.failed.to_numpy()
        course = rows.course.cat.codes.to_numpy()
        credit = matrix(passed, student, course, (len(rows), len(self.courses))) @ self.restrictions.spent
        owed = rows[~passed & (terms_after(rows) < 2) & (credit[student, course] == 0)]
        return owed[::-1].drop_duplicates(["student", "course"]).groupby("student").head(most)

    def advise(self, histories: pd.DataFrame, k: int = 10) -> pd.DataFrame:
        """Rows of student, rank, course and title, from rows of student, course and any of term, major, failed.

        Courses without a vector are passed over, and `attrs["passed_over"]` counts their rows.
        """
        if k < 1:
            raise AtlasError("Ask for one suggestion or more.")
        rows = histories.assign(**{name: value for name, value in UNSTATED.items() if name not in histories})
        number, students = pd.factorize(rows.student)
        codes = self.courses.get_indexer(rows.course)
        unknown = rows[rows.course.notna() & (codes < 0)]
        rows = rows.assign(student=number, course=pd.Categorical.from_codes(codes, self.courses))
        rows = rows.sort_values(["student", "term", "course"], kind="stable", ignore_index=True)
        majors = latest_majors(rows)
        if len(self.signals.majors) and len(
            strange := majors.dropna()[lambda m: ~m.isin(self.signals.majors)]
        ):
            log.warning("%d student(s) have a major that this run lacks, so it is guessed.", len(strange))
        rows = rows.assign(major=rows.student.map(majors).fillna("")).dropna(subset="course")
        passed = rows[~rows.failed].drop_duplicates(["student", "course"])

        parts = [self.retakes(rows, max(1, k // 2))] if len(rows) else []
        parts += [self.suggest(passed, k)] if len(passed) else []
        for major, new in majors.drop(passed.student).fillna("").groupby(majors.fillna("")):
            chosen = pd.DataFrame({"course": self.for_beginners(str(major), k)})
            parts.append(new.index.to_frame(index=False).merge(chosen, how="cross"))
        found = pd.concat([part[["student", "course"]].astype({"course": str}) for part in parts])
        found = found.drop_duplicates().sort_values("student", kind="stable").groupby("student").head(k)
        found.insert(1, "rank", found.groupby("student").cumcount() + 1)
        found = found.assign(student=students[found.student], title=found.course.map(self.titles))
        found.attrs["passed_over"] = len(unknown)
        if len(unknown):
            log.warning(
                "Passed over %d of %d rows, in %d course(s) that have no vector, such as %r.",
                *(len(unknown), len(histories), unknown.course.nunique(), unknown.course.iloc[0]),
            )
        return found.reset_index(drop=True)

    def next_courses(
        self, terms: Sequence[str | Sequence[str]], k: int = 10, major: str = "", failed: Collection[str] = ()
    ) -> list[str]:
        """The ids that `advise` suggests to one student. `terms` has a course, or a list of them, for each term."""
        taken = pd.Series([terms] if isinstance(terms, str) else terms, dtype=object).explode().dropna()
        if taken.empty:
            raise AtlasError("Give at least one course that the student has taken.")
        rows = pd.DataFrame({"student": 0, "term": taken.index, "course": taken.to_numpy(), "major": major})
        unpassed = rows.course.isin([failed] if isinstance(failed, str) else list(failed))
        return self.advise(rows.assign(failed=unpassed), k).course.tolist()


def simple_methods(batch: Histories) -> dict[str, np.ndarray]:
    return {
        "popularity": batch.signals.popularity,
        **({"popular in the major": batch.in_major} if len(batch.signals.majors) else {}),
        "nearest vectors": batch.score("vectors", "fast"),
        "transitions": batch.score("forward", "fast"),
        "EASE": batch.score("EASE", "all"),
    }


def shortlist(batch: Histories, closed: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Each student's best open courses by a fixed blend, in order, and their features."""
    parts = [batch.score("ridge", "slow"), batch.score("forward", "fast"), batch.score("EASE", "all")]
    parts += [batch.in_major] if len(batch.signals.majors) else []
    blend = 4 * parts[0] + sum(parts[1:]) + 1e-7 * batch.signals.traits[:, 3]  # ties go to the popular
    candidates = top(np.where(closed, -np.inf, blend), length)
    return candidates, batch.features(candidates, [blend, *parts])
