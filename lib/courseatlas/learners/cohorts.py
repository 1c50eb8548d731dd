"""An offering as it stood at the end of a week. Alerts see nothing else, so they cannot see the future."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd


def no_submissions() -> pd.DataFrame:
    return pd.DataFrame(columns=["offering", "learner", "assessment"]).assign(day=0.0, mark=0.0, returned=0.0)


@dataclass(frozen=True, eq=False)
class Cohort:
    days: int
    learners: pd.Index
    events: pd.DataFrame
    submissions: pd.DataFrame = field(default_factory=no_submissions)

    @property
    def logged(self) -> bool:
        """False if the log has nothing from the last two weeks: it is missing, or the course was over."""
        return bool((self.events["day"] >= self.days - 14).any())

    def without(self, resources: Collection[str], since: float = -np.inf) -> "Cohort":
        lost = self.events["resource"].isin(resources) & (self.events["day"] >= since)
        return replace(self, events=self.events[~lost]) if lost.any() else self


def enrolled(roster: pd.DataFrame, week: int) -> pd.DataFrame:
    return roster[~(roster["joined"] >= 7 * week) & ~(roster["left"] < 7 * week)]


def cohorts_at(
    week: int, roster: pd.DataFrame, events: pd.DataFrame, submissions: pd.DataFrame | None = None
) -> dict[str, Cohort]:
    """For each offering, the learners enrolled at the end of the week and what was known of them."""
    days = 7 * week
    work = no_submissions() if submissions is None else submissions
    work = work.assign(mark=work["mark"].where(work["returned"] < days)).drop(columns="returned")

    def known(table: pd.DataFrame, offering: str, learners: pd.Index) -> pd.DataFrame:
        rows = table[(table["offering"] == offering) & (table["day"] < days)]
        return rows[learners.get_indexer(rows["learner"]) >= 0]

    cohorts = {}
    for name, rows in enrolled(roster, week).groupby("offering"):
        learners = pd.Index(rows["learner"]).sort_values()
        tables = known(events, name, learners), known(work, name, learners)
        cohorts[name] = Cohort(days, learners, *tables)
    return cohorts


def daily_counts(events: pd.DataFrame, learners: pd.Index, days: int, first: int = 0) -> np.ndarray:
    """Accesses, with a row for each learner and a column for each day from `first` to `days` - 1."""
    row = learners.get_indexer(events["learner"])
    column = events["day"].to_numpy(int) - first
    width = days - first
    inside = (row >= 0) & (column >= 0) & (column < width)
    counts = events["count"].to_numpy()[inside]
    return np.bincount((row * width + column)[inside], counts, len(learners) * width).reshape(-1, width)


def finished(roster: pd.DataFrame) -> pd.Index:
    """Offerings where most who stayed have an outcome. A few early results do not finish an offering."""
    known, offering = roster["at_risk"].notna().astype(float), roster["offering"]
    share = known.where(roster["left"].isna()).groupby(offering).mean().fillna(known.groupby(offering).mean())
    return share.index[share > 0.5]


def ended_before(offering: str, week: int, roster: pd.DataFrame, offerings: pd.DataFrame) -> list[str]:
    """The finished offerings that had ended by this week of `offering`. An unknown date rules one out."""
    today = offerings.at[offering, "start"] + pd.Timedelta(weeks=week)
    ends = offerings.loc[finished(roster).drop(offering, errors="ignore"), "end"]
    return sorted(ends.index[ends < today])
