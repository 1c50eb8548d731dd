"""Rank each running class by the model if a backtest gives ground for that, and otherwise by the rule."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from courseatlas.learners.alerts import Backtest, alert_features, backtest, enough, predict_risk, stack
from courseatlas.learners.cohorts import Cohort, learner_rows
from courseatlas.learners.drift import broken, gaps
from courseatlas.learners.features import active_days, idle_days
from courseatlas.thresholds import ALERT_LEARNERS

BY_RULE = "ranked by the inactivity rule (fewest active days first), with no probability."
NO_PAST = (
    "A model needs offerings that had ended by then, by the dates in `offerings:`, with "
    f"{ALERT_LEARNERS} learners of each outcome among them."
)


class Ranking(NamedTuple):
    risk: pd.Series  # by learner, riskiest first; NaN under the rule
    taught_by: tuple[str, ...]
    notes: list[str]


class Lesson(NamedTuple):
    """Offerings that agree in these share a model."""

    past: tuple[str, ...]
    new_course: bool
    with_work: bool


def standing(cohort: Cohort, ranking: Ranking, contacts: int) -> pd.DataFrame:
    """By learner: the rank, whether seen at all, and whether among the first of those seen in the riskier half."""
    rank = pd.Series(np.arange(len(ranking.risk)) + 1, ranking.risk.index)[cohort.learners]
    acting = np.concatenate(
        [learner_rows(rows, cohort.learners) for rows in (cohort.events, cohort.submissions)]
    )
    seen = np.bincount(acting, minlength=len(rank)) > 0
    listed = (rank.where(seen).rank() <= contacts) & (rank <= (len(rank) + 1) / 2)
    return pd.DataFrame({"rank": rank, "seen": seen, "listed": listed})


def by_rule(cohort: Cohort) -> pd.Series:
    order = np.lexsort((-idle_days(cohort), active_days(cohort)))
    return pd.Series(np.nan, cohort.learners[order])


def has_work(cohort: Cohort) -> bool:
    return cohort.submissions["learner"].nunique() >= len(cohort.learners) / 10


def logging_notes(cohort: Cohort, same_course: list[Cohort]) -> Iterator[str]:
    absent = gaps(cohort)
    edges = np.flatnonzero(np.diff(absent, prepend=False, append=False)).reshape(-1, 2)
    for first, end in edges:
        yield f"the log is all but empty on days {first} to {end - 1}, so those days are left out."
    found = broken(cohort.without_days(absent))
    silent = {
        resource: f"went silent on day {np.flatnonzero(~absent)[day]}" for resource, day in found.items()
    }
    uses = [past.use for past in same_course]
    shares = [pd.Series(used.any(axis=2).mean(axis=1), resources) for resources, used in uses]
    if shares:
        expected = pd.concat(shares, axis=1).gt(0.5).all(axis=1).loc[lambda always: always].index
        missing = set(expected) - set(cohort.events["resource"].unique())
        silent |= dict.fromkeys(sorted(missing), "has no events, unlike in earlier offerings")
    for resource, problem in silent.items():
        yield f"the log of {resource!r} {problem}, so the model leaves it out."


def backtest_note(test: Backtest, learners: int, past: tuple[str, ...]) -> str:
    found = (
        f"In a backtest on held-out {test.held_out}, the rule had an AUC of {test.rule:.3f} and the model gained "
        f"{test.gain:+.3f}; it was better in {test.won} of {test.offerings} offerings."
    )
    source = f"{learners:,} learners of {', '.join(past)}"
    if test.trusted:
        return f"learned from {source}. {found}"
    cause = (
        "are too few to carry over to another course"
        if test.gain.low > 0 and test.held_out != "courses"
        else "give no clearly better model"
    )
    return f"{BY_RULE} The {source} {cause}. {found}"


def lesson_for(
    name: str, ended: list[str], cohorts: dict[str, Cohort], courses: pd.Series
) -> tuple[Lesson, list[str]]:
    """What an offering can learn from, and notes on what its own data lacks."""
    past = tuple(other for other in ended if other in cohorts and cohorts[other].logged)
    same_course = [cohorts[other] for other in past if courses[other] == courses[name]]
    alike = same_course or [cohorts[other] for other in past]
    work_lost = not has_work(cohorts[name]) and sum(map(has_work, alike)) > len(alike) / 2
    notes = list(logging_notes(cohorts[name], same_course))
    if work_lost:
        notes.append("has few or no submissions, unlike earlier offerings, so only the log is used.")
    return Lesson(past, not same_course, not work_lost), notes


def rank_offerings(
    cohorts: dict[str, Cohort], pasts: dict[str, list[str]], at_risk: pd.Series, offerings: pd.DataFrame
) -> dict[str, Ranking]:
    """`pasts` has the offerings to rank, each with those that it may learn from."""
    measure, courses = cache(alert_features), offerings["course"]

    def features(names: Iterable[str]) -> pd.DataFrame:
        return stack({name: cohorts[name] for name in names}, measure)

    def rank(lesson: Lesson, names: list[str]) -> dict[str, Ranking]:
        risks = {name: by_rule(cohorts[name]) for name in names}
        training = features(lesson.past) if lesson.past else pd.DataFrame()
        training = training[training.index.isin(at_risk.index)]
        if training.empty or not enough(known := at_risk[training.index]):
            return {name: Ranking(risks[name], (), [f"{BY_RULE} {NO_PAST}"]) for name in names}
        if not lesson.with_work:
            training = training.loc[:, ~training.columns.str.startswith("work: ")]
        test = backtest(training.sort_index(axis=1), known, courses, lesson.new_course)
        if test.trusted:
            risk = predict_risk(training, known, features(names), offerings).round(9)
            for name in names:  # learners whom the model cannot tell apart stay in the rule's order
                risks[name] = risk[name][risks[name].index].sort_values(ascending=False, kind="stable")
        taught_by = tuple(training.index.unique("offering"))
        note = backtest_note(test, len(known), taught_by)
        return {name: Ranking(risks[name], taught_by, [note]) for name in names}

    lessons, notes = defaultdict(list), {}
    for name, ended in pasts.items():
        lesson, notes[name] = lesson_for(name, ended, cohorts, courses)
        lessons[lesson].append(name)
    return {
        name: ranking._replace(notes=ranking.notes + notes[name])
        for lesson, names in lessons.items()
        for name, ranking in rank(lesson, names).items()
    }
