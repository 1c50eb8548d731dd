"""Changes in the use of a resource, and faults of a log, measured without outcomes."""

import numpy as np
import pandas as pd

from courseatlas.learners.cohorts import LEAD_IN, Cohort, daily_counts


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
    """For each day, whether it is in a week or more that the whole log seems to lack.

    Such a week has at most a twentieth of the learner-days of a busy week, where those are 20 or more.
    """
    users, week = (daily_counts(cohort.events, cohort.learners, cohort.days) > 0).sum(axis=0), np.ones(7)
    if cohort.days < 14:
        return np.zeros(cohort.days, bool)
    weekly = np.convolve(users, week, "valid")
    busy = np.quantile(weekly, 0.9)
    return np.convolve((weekly <= busy / 20) & (busy >= 20), week) > 0
