"""An offering as it stood at the end of a week. Alerts see nothing else, so they cannot see the future."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

LEAD_IN = 28  # days before the start that count as activity


def no_submissions() -> pd.DataFrame:
    return pd.DataFrame(columns=["offering", "learner", "assessment"]).assign(day=0.0, mark=0.0, returned=0.0)


@dataclass(frozen=True, eq=False)
class Cohort:
    days: int
    learners: pd.Index
    events: pd.DataFrame
    submissions: pd.DataFrame = field(default_factory=no_submissions)
    background: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row per learner, in order

    @property
    def logged(self) -> bool:
        """False if the log has nothing from the last two weeks: it is missing, or the course was over."""
        return bool((self.events["day"] >= self.days - 14).any())

    def without(self, resources: Collection[str], since: float = -np.inf) -> "Cohort":
        lost = self.events["resource"].isin(resources) & (self.events["day"] >= since)
        return replace(self, events=self.events[~lost]) if lost.any() else self

    def without_days(self, absent: np.ndarray) -> "Cohort":
        """The log as if these days had never been. What little it has of them counts for the day before."""
        if not absent.any():
            return self
        day = self.events["day"].to_numpy(int)
        skipped = np.where(day < 0, 0, absent.cumsum()[day.clip(0)])
        return replace(self, days=int((~absent).sum()), events=self.events.assign(day=day - skipped))

    @cached_property
    def use(self) -> tuple[pd.Index, np.ndarray]:
        """The resources in order, and whether each was used: resources by learners by days from -LEAD_IN."""
        resource, names = pd.factorize(self.events["resource"].astype("category"), sort=True)
        column = self.events["day"].to_numpy(int) + LEAD_IN
        used, inside = np.zeros((len(names), len(self.learners), LEAD_IN + self.days), bool), column >= 0
        used[resource[inside], learner_rows(self.events, self.learners)[inside], column[inside]] = True
        return pd.Index(names, "str"), used


def learner_rows(rows: pd.DataFrame, learners: pd.Index) -> np.ndarray:
    """The place of each row's learner among these, or -1."""
    named = pd.Categorical(rows["learner"])
    if named.categories.equals(learners):  # as in a cohort's own tables
        return named.codes.astype(int)
    used = np.flatnonzero(np.bincount(named.codes, minlength=1)[: len(named.categories)])
    place = np.full(len(named.categories), -1)
    place[used] = learners.get_indexer(named.categories[used])
    return place[named.codes]


def enrolled(roster: pd.DataFrame, week: int) -> pd.DataFrame:
    return roster[~(roster["joined"] >= 7 * week) & ~(roster["left"] < 7 * week)]


def cohorts_at(
    week: int,
    roster: pd.DataFrame,
    events: pd.DataFrame,
    submissions: pd.DataFrame | None = None,
    background: Sequence[str] = (),
) -> dict[str, Cohort]:
    """For each offering, the learners enrolled at the end of the week and what was known of them."""
    days = 7 * week
    work = no_submissions() if submissions is None else submissions
    work = work.assign(mark=work["mark"].where(work["returned"] < days)).drop(columns="returned")

    def known(table: pd.DataFrame, offering: str, learners: pd.Index) -> pd.DataFrame:
        own = np.flatnonzero(table["offering"] == offering)
        rows = table.take(own[table["day"].to_numpy()[own] < days])
        place = learner_rows(rows, learners)
        return rows.assign(learner=pd.Categorical.from_codes(place, learners))[place >= 0]

    cohorts = {}
    for name, rows in enrolled(roster, week).groupby("offering"):
        given = rows.set_index("learner").sort_index()[list(background)]
        learners = given.index
        tables = known(events, name, learners), known(work, name, learners)
        cohorts[name] = Cohort(days, learners, *tables, given)
    return cohorts


def daily_counts(events: pd.DataFrame, learners: pd.Index, days: int, first: int = 0) -> np.ndarray:
    """Accesses, with a row for each learner and a column for each day from `first` to `days` - 1."""
    row = learner_rows(events, learners)
    column = events["day"].to_numpy(int) - first
    width = days - first
    inside = (row >= 0) & (column >= 0) & (column < width)
    counts = events["count"].to_numpy()[inside]
    return np.bincount((row * width + column)[inside], counts, len(learners) * width).reshape(-1, width)


def finished(roster: pd.DataFrame) -> pd.Index:
    """Offerings where most who stayed have an outcome. A few early results do not finish an offering."""
    known, offering = roster["at_risk"].notna().astype(float), roster["offering"]
    stayed = roster["left"].isna() & ~roster.get("withdrew", np.False_)
    share = known.where(stayed).groupby(offering).mean().fillna(known.groupby(offering).mean())
    return share.index[share > 0.5]


def ended_before(offering: str, week: int, roster: pd.DataFrame, offerings: pd.DataFrame) -> list[str]:
    """The finished offerings that had ended by this week of `offering`. An unknown date rules one out."""
    today = offerings.at[offering, "start"] + pd.Timedelta(weeks=week)
    ends = offerings.loc[finished(roster).drop(offering, errors="ignore"), "end"]
    return sorted(ends.index[ends < today])
