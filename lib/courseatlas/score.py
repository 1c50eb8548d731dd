"""`courseatlas score`: this week's learners in order of risk, with reasons and the change since last week."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from courseatlas import PACKAGE, AtlasError, writing_to
from courseatlas.inputs.cache import digest, file_hash, made_once
from courseatlas.inputs.institution import Institution, open_institution
from courseatlas.learners.alerts import outcomes
from courseatlas.learners.cohorts import Cohort, cohorts_at, daily_counts, ended_before, finished
from courseatlas.learners.drift import gaps
from courseatlas.learners.ranking import Ranking, rank_offerings, standing
from courseatlas.learners.reasons import RULE_KINDS, reasons, telling_kinds, with_submissions

LAST_WEEK = 520
COLUMNS = ["offering", "learner", "risk", "reasons", "name", "rank", "change"]
STRIP_DAYS = 28
CHECKED_ON = 5  # the latest training offerings, on which each kind of reason is checked


def chosen_offerings(roster: pd.DataFrame, asked: list[str]) -> list[str]:
    listed = sorted(roster["offering"].unique())
    for name in asked:
        if name not in listed:
            nearest = ", ".join(get_close_matches(name, listed, n=5, cutoff=0))
            raise AtlasError(f"The roster has no offering {name!r}. The nearest names are: {nearest}.")
    if names := sorted(set(asked) or set(listed) - set(finished(roster))):
        return names
    raise AtlasError("Every offering in the roster has outcomes. Name the ones to score with --offering.")


def gone(roster: pd.DataFrame, last_days: pd.Series, week: int) -> pd.Series:
    """Who is out of an offering that runs, with no date to say since when. Of an old week we cannot know."""
    running = ~roster["offering"].isin(finished(roster))
    current = roster["offering"].map(last_days) < 7 * (week + 2)
    over = (running & roster["at_risk"].notna()) | ((running | current) & roster["withdrew"])
    return over & roster["left"].isna()


def obstacle(cohort: Cohort | None, last_day: float) -> str:
    """Why an offering cannot be scored, if anything. A short log would make everyone look idle."""
    if cohort is None:
        return "the roster has nobody enrolled at the end of that week"
    if np.isnan(last_day):
        return "the log has no events of this offering"
    if last_day < cohort.days - 1:
        advice = f"; the last full week is {(last_day + 1) // 7:.0f}" if last_day >= 6 else ""
        return f"that week ends on day {cohort.days - 1}, but the log ends on day {last_day:.0f}{advice}"
    if not cohort.logged:
        return "the log has no events of the roster's learners in the two weeks up to then"
    if (absent := gaps(cohort))[-1]:
        since = np.flatnonzero(~absent)[-1] + 1
        return f"the log is all but empty from day {since}. Export it again or, after a holiday, score an earlier week"
    return ""


def described(
    cohort: Cohort, ranking: Ranking, now: pd.DataFrame, before: pd.DataFrame, kinds: list[str]
) -> pd.DataFrame:
    """One offering's rows, in order. Only the riskier half is given reasons."""
    rows = now.assign(risk=ranking.risk.round(4), change=before["rank"].astype("Int64") - now["rank"])
    rows["new"] = rows["listed"] & ~rows.index.isin(before.index[before["listed"]]) & (len(before) > 0)
    rows["reasons"] = reasons(cohort, kinds).where(rows["rank"] <= (len(rows) + 1) / 2, "")
    if rows["risk"].isna().all():
        label = "inactivity rule, rank " + rows["rank"].astype(str)
        rows["reasons"] = (label + " | " + rows["reasons"]).str.removesuffix(" | ")
    first = max(0, cohort.days - STRIP_DAYS)
    recent = daily_counts(with_submissions(cohort).events, cohort.learners, cohort.days, first) > 0
    return rows.assign(strip=list(recent)).sort_values("rank")


class Week:
    """The offerings to score as they stood at the end of a week. What that takes is worked out when first asked."""

    def __init__(
        self, data: Institution, roster: pd.DataFrame, events: pd.DataFrame, names: list[str], week: int
    ) -> None:
        self.data, self.offerings = data, pd.DataFrame(data.offerings)
        self.cohorts = cohorts_at(week, roster, events, data.submissions, data.settings.background)
        self.obstacles = {
            name: obstacle(self.cohorts.get(name), data.last_days.get(name, np.nan)) for name in names
        }
        ready = [name for name in names if not self.obstacles[name]]
        self.pasts = {name: ended_before(name, week, roster, self.offerings) for name in ready}
        self.at_risk = outcomes(roster[roster["offering"].isin(set().union(*self.pasts.values()))])

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        return rank_offerings(self.cohorts, self.pasts, self.at_risk, self.offerings)

    @cached_property
    def standings(self) -> dict[str, pd.DataFrame]:
        contacts = self.data.settings.contacts
        return {name: standing(self.cohorts[name], self.rankings[name], contacts) for name in self.pasts}

    def remembered(self) -> dict[str, pd.DataFrame]:
        """The standings through the cache, where they are filed by all that they rest on, and name nobody."""
        contacts = self.data.settings.contacts
        tables = [self.at_risk.reset_index(), self.offerings.reset_index()]
        for cohort in self.cohorts.values():
            tables += [cohort.events, cohort.submissions, cohort.background.reset_index()]
        content = [pd.util.hash_pandas_object(table, index=False).sum() for table in tables]
        code = [file_hash(file) for file in sorted(PACKAGE.glob("learners/*.py"))]
        days = [cohort.days for cohort in self.cohorts.values()]
        key = digest([content, days, self.pasts, contacts, code])
        folder = self.data.cache.folder.with_name("standings") / key

        def write(draft: Path) -> None:
            for number, found in enumerate(self.standings.values()):
                found.to_parquet(draft / f"{number}.parquet", index=False)

        with writing_to(folder.parent):
            made_once(folder, write)
        return {
            name: pd.read_parquet(folder / f"{number}.parquet").set_axis(self.cohorts[name].learners)
            for number, name in enumerate(self.pasts)
        }


def roster_notes(roster: pd.DataFrame, left_out: pd.Series, past: set[str]) -> Iterator[str]:
    for name, count in roster["offering"][left_out].value_counts().sort_index().items():
        yield f"{name}: left out {count:,} who have withdrawn or finished by the roster, with no date in `left`."
    if unknown := roster["at_risk"][roster["offering"].isin(past)].isna().sum():
        yield f"{unknown:,} learners of past offerings have no outcome, so nothing is learned from them."


def weekly_list(data: Institution, week: int, asked: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The file's columns with those that the page needs, and notes on how they were made."""
    roster, offerings = data.roster, data.offerings
    if not 1 <= week <= LAST_WEEK:
        raise AtlasError(f"The week must be from 1 to {LAST_WEEK}, counted from each offering's start.")
    if roster is None or offerings is None:
        raise AtlasError("Scoring needs a roster: add `outcomes:`, with a row for each offering and learner.")
    names = chosen_offerings(roster, asked)
    past = {name for scored in names for name in ended_before(scored, week, roster, offerings)}
    events = data.events({*names, *past}, before=7 * week, items=True)
    if events is None:
        raise AtlasError("Scoring needs a log: add `events:` to the settings.")
    left_out = gone(roster, data.last_days, week) & roster["offering"].isin(names)
    listed = roster[roster["offering"].isin({*names, *past}) & ~left_out]

    this_week = Week(data, listed, events, names, week)
    notes = [
        f"{name} cannot be scored for week {week}: {why}." for name, why in this_week.obstacles.items() if why
    ]
    if notes and (asked or not this_week.pasts):
        raise AtlasError("\n".join(notes))
    cohorts, now = this_week.cohorts, this_week.standings
    this_week.remembered()  # next week's run will want these
    before = Week(data, listed, events, names, week - 1).remembered() if week > 1 else {}

    @cache
    def kinds(taught_by: tuple[str, ...]) -> list[str]:
        if not taught_by:
            return RULE_KINDS
        latest = offerings.loc[list(taught_by), "end"].sort_values(kind="stable").index[-CHECKED_ON:]
        return telling_kinds({name: cohorts[name] for name in latest}, this_week.at_risk)

    lists, concerns = {}, defaultdict(list)
    for name, ranking in sorted(this_week.rankings.items()):
        lists[name] = described(
            cohorts[name], ranking, now[name], before.get(name, now[name][:0]), kinds(ranking.taught_by)
        )
        for note in ranking.notes:
            concerns[note].append(name)
    notes += roster_notes(roster, left_out, past)
    notes += [f"{', '.join(concerned)}: {note}" for note, concerned in concerns.items()]
    rows = pd.concat(lists, names=["offering", "learner"]).reset_index()
    return rows.merge(roster[["offering", "learner", "name", "adviser"]], how="left"), notes


def score_institution(data: Institution, week: int, asked: list[str]) -> tuple[pd.DataFrame, list[str]]:
    rows, notes = weekly_list(data, week, asked)
    return rows[COLUMNS], notes


def score(institution: str, week: int, offerings: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """A row for each learner enrolled at the end of the week, and notes on how the rows were made."""
    return score_institution(open_institution(institution), week, offerings)
