"""`courseatlas score`: this week's learners in order of risk, with reasons."""

from collections import defaultdict
from difflib import get_close_matches
from functools import cache

import numpy as np
import pandas as pd

from courseatlas import AtlasError
from courseatlas.inputs.institution import Institution, open_institution
from courseatlas.learners.alerts import alert_features, enough, outcomes, predict_risk, stack
from courseatlas.learners.cohorts import Cohort, cohorts_at, ended_before, finished
from courseatlas.learners.drift import broken
from courseatlas.learners.features import active_days, idle_days
from courseatlas.learners.reasons import reasons
from courseatlas.thresholds import ALERT_LEARNERS

LAST_WEEK = 520
NO_MODEL = (
    "ranked by the inactivity rule (fewest active days first), with no probability. A model needs offerings "
    f"that had ended by then, by the dates in `offerings:`, with {ALERT_LEARNERS} learners of each outcome among them."
)


def chosen_offerings(roster: pd.DataFrame, asked: list[str]) -> list[str]:
    listed = sorted(roster["offering"].unique())
    for name in asked:
        if name not in listed:
            nearest = ", ".join(get_close_matches(name, listed, n=5, cutoff=0))
            raise AtlasError(f"The roster has no offering {name!r}. The nearest names are: {nearest}.")
    if names := sorted(set(asked) or set(listed) - set(finished(roster))):
        return names
    raise AtlasError("Every offering in the roster has outcomes. Name the ones to score with --offering.")


def obstacle(data: Institution, name: str, cohort: Cohort | None) -> str:
    """Why the offering cannot be scored, if anything. A short log would make everyone look idle."""
    if cohort is None:
        return "the roster has nobody enrolled at the end of that week"
    if (cohort.events["day"] == cohort.days - 1).any():
        return ""
    log = data.events([name])
    if log is None or log.empty:
        return "the log has no events of this offering"
    if (last := log["day"].max()) < cohort.days - 1:
        advice = f"; the last full week is {(last + 1) // 7}" if last >= 6 else ""
        return f"that week ends on day {cohort.days - 1}, but the log ends on day {last}{advice}"
    return (
        "" if cohort.logged else "the log has no events of the roster's learners in the two weeks up to then"
    )


def logging_notes(cohort: Cohort, same_course: list[Cohort]) -> list[str]:
    silent = {resource: f"went silent on day {day}" for resource, day in broken(cohort).items()}
    users = [
        past.events.groupby("resource")["learner"].nunique() / len(past.learners) for past in same_course
    ]
    if users:
        expected = pd.concat(users, axis=1).gt(0.5).all(axis=1).loc[lambda always: always].index
        absent = set(expected) - set(cohort.events["resource"].unique())
        silent |= dict.fromkeys(sorted(absent), "has no events, unlike in earlier offerings")
    return [
        f"the log of {resource!r} {problem}, so the model leaves it out"
        for resource, problem in silent.items()
    ]


def by_risk(cohort: Cohort, risk: pd.Series) -> pd.DataFrame:
    rows = pd.DataFrame({"risk": risk.round(4), "reasons": reasons(cohort)})
    return rows.sort_values("risk", ascending=False, kind="stable")


def by_inactivity(cohort: Cohort) -> pd.DataFrame:
    order = pd.DataFrame({"active": active_days(cohort), "recent": -idle_days(cohort)})
    rank = order.apply(tuple, axis=1).rank(method="min").astype(int).sort_values(kind="stable")
    text = "inactivity rule, rank " + rank.astype(str) + " | " + reasons(cohort)[rank.index]
    return pd.DataFrame({"risk": np.nan, "reasons": text.str.removesuffix(" | ")})


def score_institution(data: Institution, week: int, asked: list[str]) -> tuple[pd.DataFrame, list[str]]:
    roster, offerings = data.roster, data.offerings
    if roster is None or offerings is None:
        raise AtlasError("Scoring needs a roster: add `outcomes:` (blank while running) and `target:`.")
    pasts = {name: ended_before(name, week, roster, offerings) for name in chosen_offerings(roster, asked)}
    needed = set(pasts).union(*pasts.values())
    events = data.events(needed, before=7 * week, items=True)
    if events is None:
        raise AtlasError("Scoring needs a log: add `events:` to the settings.")
    cohorts = cohorts_at(week, roster[roster["offering"].isin(needed)], events, data.submissions)
    obstacles = {name: obstacle(data, name, cohorts.get(name)) for name in pasts}
    notes = [f"{name} cannot be scored for week {week}: {why}." for name, why in obstacles.items() if why]
    if notes and (asked or all(obstacles.values())):
        raise AtlasError("\n".join(notes))

    batches = defaultdict(list)  # offerings with the same past share a model
    for name, past in pasts.items():
        if not obstacles[name]:
            batches[tuple(p for p in past if p in cohorts and cohorts[p].logged)].append(name)
    measure, at_risk = cache(alert_features), outcomes(roster)
    lists: dict[str, pd.DataFrame] = {}
    for earlier, names in batches.items():
        training = stack({name: cohorts[name] for name in earlier}, measure) if earlier else pd.DataFrame()
        known = at_risk[at_risk.index.isin(training.index)]
        if not enough(known):
            lists |= {name: by_inactivity(cohorts[name]) for name in names}
            notes.append(f"{', '.join(names)}: {NO_MODEL}")
            continue
        present = stack({name: cohorts[name] for name in names}, measure)
        risk = predict_risk(training, known, present, offerings, data.settings.seed)
        notes.append(f"{', '.join(names)}: learned from {len(known):,} learners of {', '.join(earlier)}.")
        for name in names:
            lists[name] = by_risk(cohorts[name], risk[name])
            same = [cohorts[p] for p in earlier if offerings.at[p, "course"] == offerings.at[name, "course"]]
            notes += [f"{name}: {note}." for note in logging_notes(cohorts[name], same)]
    return pd.concat(dict(sorted(lists.items())), names=["offering", "learner"]).reset_index(), notes


def score(institution: str, week: int, offerings: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """A row for each learner enrolled at the end of the week, and notes on how the rows were made."""
    if not 1 <= week <= LAST_WEEK:
        raise AtlasError(f"The week must be from 1 to {LAST_WEEK}, counted from each offering's start.")
    return score_institution(open_institution(institution), week, offerings)
