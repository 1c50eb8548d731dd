"""Changes in the use of a resource, and faults of a log, measured without outcomes."""

import numpy as np
import pandas as pd

from courseatlas.learners.cohorts import LEAD_IN, Cohort, daily_counts

# For a gap of each length in days, the fewest learner-days that must be missing.
GAP_LEARNER_DAYS = {3: 60, 7: 20}


def lost_use(before: np.ndarray, after: np.ndarray) -> float:
    """The part of one class's use of a resource that another class lacks on the same days, from 0 to 1.

    Takes two tables of learners by days. New use does not count: a model has no rule that it could break.
    """
    was, now = (before > 0).mean(axis=0), (after > 0).mean(axis=0)
    return float((was - now).clip(min=0).sum() / was.sum()) if was.any() else 0.0


def broken(cohort: Cohort) -> dict[str, int]:
    """The resources that fell silent for a week while the class went on working, and the day each did.

    Silent means under 2% of the use that its usual share of the class's activity would bring, where
    that would be 30 learner-days or more.
    """
    resources, used = cohort.use
    used = used[:, :, LEAD_IN:]
    everything = pd.Series(used.any(axis=0).sum(axis=0)).rolling(7).sum()
    use = pd.DataFrame(used.sum(axis=1).T, columns=resources).rolling(7).sum()
    expected = use.div(everything, axis=0).expanding().median().shift(7).mul(everything, axis=0)
    silent = (expected >= 30) & (use < 0.02 * expected)
    return {resource: int(silent[resource].idxmax()) - 6 for resource in resources[silent.any()]}


def gaps(cohort: Cohort) -> np.ndarray:
    """For each day, whether it is in a stretch that the whole log seems to lack.

    Such a stretch has at most a twentieth of the learner-days that the same weekdays have in a busy week.
    """
    users = pd.Series((daily_counts(cohort.events, cohort.learners, cohort.days) > 0).sum(axis=0))
    busy = users.groupby(users.index % 7).transform("quantile", 0.9)
    absent = np.zeros(cohort.days, bool)
    for days, fewest in GAP_LEARNER_DAYS.items():
        seen, expected = (np.convolve(daily, np.ones(days), "valid") for daily in (users, busy))
        absent |= np.convolve((seen <= expected / 20) & (expected >= fewest), np.ones(days)) > 0
    return absent
