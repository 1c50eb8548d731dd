"""Changes in the use of a resource, measured without outcomes."""

import numpy as np
import pandas as pd

from courseatlas.learners.cohorts import Cohort, daily_counts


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

    def weekly_use(events: pd.DataFrame) -> pd.Series:
        users = (daily_counts(events, cohort.learners, cohort.days) > 0).sum(axis=0)
        return pd.Series(users).rolling(7).sum()

    everything, found = weekly_use(cohort.events), {}
    for resource, events in cohort.events.groupby("resource"):
        use = weekly_use(events)
        expected = (use / everything).expanding().median().shift(7) * everything
        silent = (expected >= 30) & (use < 0.02 * expected)
        if silent.any():
            found[resource] = int(silent.idxmax()) - 6
    return found
