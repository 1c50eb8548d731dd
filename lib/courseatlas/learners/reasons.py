"""Plain facts on which a learner trails the class. They describe the learner's data, not the model."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from courseatlas.learners.cohorts import Cohort
from courseatlas.learners.drift import broken, gaps
from courseatlas.learners.features import active_days, gradebook, idle_days, openings

RULE_KINDS = ["unseen", "idle", "active days"]  # what the inactivity rule ranks by
WORST_SHARE = 0.25  # a learner trails only if this share of the class, or less, does worse
FEWEST_MARKS, FEWEST_CASES = 4, 10


def trailing(kind: str, values: pd.Series, before: str, after: str = "", sign: int = 1) -> pd.DataFrame:
    """A sentence for each learner far below the class median (above it, if `sign` is -1), and how rare that is."""
    median, signed = values.median(), sign * values
    rarity, worse = signed.rank(method="max", pct=True), (signed.rank(method="min") - 1) / values.count()
    far = (signed < sign * median) & (worse < WORST_SHARE) & np.isfinite(values) & np.isfinite(median)
    text = [f"{before}{value:g}{after}; the class median is {median:g}" for value in values[far]]
    return pd.DataFrame({"kind": kind, "value": values[far], "text": text, "rarity": rarity[far]})


def with_submissions(cohort: Cohort) -> Cohort:
    """Handing in work is activity too, whether or not the log shows it."""
    acts = [rows[["learner", "day"]].assign(count=1) for rows in (cohort.events, cohort.submissions)]
    return replace(cohort, events=pd.concat([rows for rows in acts if len(rows)] or acts))


def activity_facts(cohort: Cohort) -> pd.DataFrame:
    absent = gaps(cohort)
    days = "logged days" if absent.any() else "days"
    acting = with_submissions(cohort)
    unseen = cohort.learners[np.isinf(idle_days(acting))]
    logged = acting.without_days(absent)
    recent = min(logged.days, 28)
    facts = [
        trailing("idle", idle_days(logged), "no activity for ", f" {days}", -1).query("value >= 3"),
        trailing(
            "active days",
            active_days(logged, logged.days - recent),
            "active on ",
            f" of the last {recent} {days}",
        ),
    ]
    if not (absent.any() or broken(cohort)):  # an item may have been opened while nothing was logged
        core = openings(cohort).query("share > 0.5")
        items = pd.Series(np.bincount(core["learner"], minlength=len(cohort.learners)), cohort.learners)
        of_items = f" of {core['item'].nunique()} items that most of the class opened"
        facts.append(trailing("items", items, "opened ", of_items))
    text = "no activity on any logged day" if absent.any() else "no activity so far"
    never = pd.DataFrame({"kind": "unseen", "text": text, "rarity": 0.0}, unseen)
    return pd.concat([never, pd.concat(facts).drop(unseen, errors="ignore")])


def facts(cohort: Cohort) -> pd.DataFrame:
    """By learner, rarest first, at most one of each kind. A mark is compared with marks for the same work."""
    day, mark = gradebook(cohort)
    due = day.loc[:, day.notna().mean() > 0.5].notna()
    of_work = f" of {due.shape[1]} assessments that most of the class did"
    found = [activity_facts(cohort), trailing("work", due.sum(axis=1), "handed in ", of_work)]
    for name, marks in mark.loc[:, mark.count() >= FEWEST_MARKS].items():
        found.append(trailing("mark", marks, "mark ", f" for {name}"))
    rows = pd.concat(found).sort_values("rarity", kind="stable").rename_axis("learner")
    return rows[~rows.set_index("kind", append=True).index.duplicated()]


def telling_kinds(cohorts: dict[str, Cohort], at_risk: pd.Series) -> list[str]:
    """The kinds of fact whose learners, in these past cohorts, were clearly more at risk than their classmates."""
    parts = []
    for name, cohort in cohorts.items():
        outcome = at_risk[name].reindex(cohort.learners).astype(float)
        parts.append(facts(cohort).join((outcome - outcome.mean()).rename("excess")))
    excess = pd.concat(parts).groupby("kind")["excess"].agg(["count", "mean", "sem"])
    return list(excess.index[(excess["count"] >= FEWEST_CASES) & (excess["mean"] > 2 * excess["sem"])])


def reasons(cohort: Cohort, kinds: Collection[str] | None = None) -> pd.Series:
    """Up to three facts for each learner, of these kinds, first those that the fewest classmates share."""
    found = facts(cohort)
    best = (found if kinds is None else found[found["kind"].isin(kinds)]).groupby("learner").head(3)
    texts = (best["text"] + " | ").groupby("learner").sum().str.removesuffix(" | ")
    return texts.reindex(cohort.learners, fill_value="")
