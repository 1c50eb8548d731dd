"""Plain facts on which a learner trails the class. They describe the learner's data, not the model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from courseatlas.learners.cohorts import Cohort
from courseatlas.learners.features import active_days, gradebook, idle_days, openings


def trailing(values: pd.Series, wording: str, sign: int = 1) -> pd.DataFrame:
    """A sentence for each learner below the class median (above it, if `sign` is -1), and how rare that is."""
    median = values.median()
    worse = (sign * values < sign * median) & np.isfinite(values) & np.isfinite(median)
    text = [f"{wording.format(value)}; the class median is {median:g}" for value in values[worse]]
    rarity = (sign * values).rank(method="max", pct=True)
    return pd.DataFrame({"value": values[worse], "text": text, "rarity": rarity[worse]})


def reasons(cohort: Cohort) -> pd.Series:
    """Up to three facts for each learner, first those that the fewest classmates share."""
    opened, (day, mark) = openings(cohort), gradebook(cohort)
    # Handing in work is activity too, whether or not the log shows it.
    acts = [rows[["learner", "day"]].assign(count=1) for rows in (cohort.events, cohort.submissions)]
    cohort = replace(cohort, events=pd.concat(acts))
    idle = idle_days(cohort)
    unseen = idle.index[np.isinf(idle)]
    core = opened[opened["share"] > 0.5]
    items = core.groupby("learner").size().reindex(cohort.learners, fill_value=0)
    due = day.loc[:, day.notna().mean() > 0.5].notna()
    recent = min(cohort.days, 28)
    common = len(core.drop_duplicates(["resource", "item"]))
    of_activity = [
        trailing(idle, "no activity for {:g} days", -1).query("value >= 3"),  # a weekend off is no news
        trailing(active_days(cohort, cohort.days - recent), f"active on {{}} of the last {recent} days"),
        trailing(items, f"opened {{}} of {common} items that most of the class opened"),
    ]
    facts = [
        pd.DataFrame({"text": "no activity so far", "rarity": 0.0}, unseen),
        pd.concat(of_activity).drop(unseen, errors="ignore"),
        trailing(due.sum(axis=1), f"handed in {{}} of {due.shape[1]} assessments that most of the class did"),
        trailing(mark.mean(axis=1).round(2), "average mark {:g}"),
    ]
    best = pd.concat(facts).sort_values("rarity", kind="stable").groupby(level=0).head(3)
    return best["text"].groupby(level=0).agg(" | ".join).reindex(cohort.learners, fill_value="")
