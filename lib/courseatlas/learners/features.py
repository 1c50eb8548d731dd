"""What the alert model knows of a learner: activity, pace and submissions, each beside the class's."""

import numpy as np
import pandas as pd

from courseatlas.learners.cohorts import Cohort, daily_counts

LEAD_IN = 28  # days before the start that count as activity
MOST_RESOURCES = 15


def fading(age: np.ndarray, half_life: float) -> np.ndarray:
    return 0.5 ** (age / half_life)


def idle_days(cohort: Cohort) -> pd.Series:
    """Whole days since the last event; infinite if there was none."""
    last = cohort.events.groupby("learner")["day"].max().reindex(cohort.learners)
    return (cohort.days - 1 - last).fillna(np.inf)


def active_days(cohort: Cohort, first: int = 0) -> pd.Series:
    counts = daily_counts(cohort.events, cohort.learners, cohort.days, first)
    return pd.Series((counts > 0).sum(axis=1), cohort.learners)


def activity(cohort: Cohort) -> pd.DataFrame:
    """How much, how recently and how steadily, in all and for each resource in common use."""
    clicks = daily_counts(cohort.events, cohort.learners, cohort.days, -LEAD_IN)
    active, age = clicks > 0, np.arange(clicks.shape[1])[::-1]
    weekly = active[:, LEAD_IN:].reshape(len(active), -1, 7).sum(axis=2)
    day = np.arange(cohort.days)
    gaps = day - np.maximum.accumulate(np.where(active[:, LEAD_IN:], day, -1), axis=1)
    columns = {
        "active days": weekly.sum(axis=1),
        "active weeks": (weekly > 0).sum(axis=1),
        "unevenness": weekly.std(axis=1) / (weekly.mean(axis=1) + 0.5),
        "clicks": clicks[:, LEAD_IN:].sum(axis=1),
        "clicks a day": clicks.sum(axis=1) / np.maximum(active.sum(axis=1), 1),
        "days before the start": active[:, :LEAD_IN].sum(axis=1),
        "clicks before the start": clicks[:, :LEAD_IN].sum(axis=1),
        "idle days": idle_days(cohort),
        "longest gap": gaps.max(axis=1),
        "mean gap": gaps.mean(axis=1),
        "on busy days": active @ active.mean(axis=0) / (active.sum(axis=1) + 1),
        "trend": active @ fading(age, 10) / (active @ fading(age, 30) + 1),
    }
    for half_life in (3, 10, 30):
        columns[f"recent days ({half_life})"] = active @ fading(age, half_life)
        columns[f"recent clicks ({half_life})"] = np.sqrt(clicks) @ fading(age, half_life)
    users = cohort.events.groupby("resource")["learner"].nunique().rename(str).sort_index()
    for resource in users[users >= len(active) / 10].nlargest(MOST_RESOURCES).index:
        events = cohort.events[cohort.events["resource"] == resource]
        counts = daily_counts(events, cohort.learners, cohort.days, -LEAD_IN)
        columns[f"{resource}: recent days"] = (counts > 0) @ fading(age, 30)
        columns[f"{resource}: clicks"] = counts.sum(axis=1)
    return pd.DataFrame(columns, cohort.learners)


def openings(cohort: Cohort) -> pd.DataFrame:
    """A row for each learner and item opened, with what the class did with that item."""
    visits = cohort.events.groupby(["learner", "resource", "item"], sort=False)
    opened = visits.agg(first=("day", "min"), days=("day", "size"), clicks=("count", "sum")).reset_index()
    item = opened.groupby(["resource", "item"], sort=False)
    return opened.assign(
        share=item["first"].transform("size") / len(cohort.learners),
        usual_day=item["first"].transform("median"),
        usual_clicks=item["clicks"].transform("mean"),
    )


def pace(cohort: Cohort) -> pd.DataFrame:
    """How many of the items that classmates opened a learner opened too, how late and how thoroughly."""
    opened = openings(cohort)
    share, late = opened["share"], opened["first"] - opened["usual_day"]
    effort, age = opened["clicks"] / opened["usual_clicks"], cohort.days - opened["usual_day"]
    amounts = {
        "items": 1,
        "coverage": share,
        "core coverage": share**3,
        "new items (7)": share * fading(age, 7),
        "new items (21)": share * fading(age, 21),
        "revisits": share * np.log1p(opened["days"]),
        "depth": share * np.log1p(opened["clicks"]),
        "long items done": share * effort.clip(upper=1) * np.log1p(opened["usual_clicks"]),
    }
    per_item = {"days an item": opened["days"], "rare items": share < 0.15, "popularity": share}
    per_item |= {"well ahead": late < -7, "well behind": late > 7}
    weighted = {"lateness": late, "out of step": late.abs(), "thoroughness": effort.clip(upper=1)}
    terms = pd.DataFrame(amounts | per_item | {name: share * value for name, value in weighted.items()})
    sums = terms.groupby(opened["learner"]).sum().reindex(cohort.learners, fill_value=0).astype(float)
    # The extra item keeps one or two openings from giving an extreme average.
    sums[list(per_item)] = sums[list(per_item)].div(sums["items"] + 1, axis=0)
    sums[list(weighted)] = sums[list(weighted)].div(sums["coverage"] + 1, axis=0)
    return sums


def gradebook(cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Learners by assessments: the day of first submission, and the best mark returned."""
    work = cohort.submissions.groupby(["learner", "assessment"])
    day, mark = work["day"].min(), work["mark"].max()
    return day.unstack().reindex(cohort.learners), mark.unstack().reindex(cohort.learners)


def coursework(cohort: Cohort) -> pd.DataFrame:
    """Work counts as due to the degree that classmates have handed it in, so no deadline is needed."""
    day, mark = gradebook(cohort)
    share = day.notna().mean()
    late = (day - day.median()).loc[:, share > 0.2]
    standing = ranked(mark).where(mark.notna())
    gap = ((mark - mark.mean()) / mark.std()).clip(-3, 3) / 4  # so that a pass-or-fail mark is no outlier
    to_rank = {
        "late work": late.mean(axis=1),
        "latest work": late.max(axis=1),
        "work handed in": day.notna() @ share,
        "work ahead": day.notna() @ (share * (share <= 0.2)),
    }
    as_they_are = {
        "work missed": (day.isna() * share**2).max(axis=1),
        "share missed": day.isna() @ share**2 / max((share**2).sum(), 1),
        "work before the start": (day < 0).any(axis=1),
        "mark standing": standing.mean(axis=1),
        "worst standing": standing.min(axis=1),
        "mark gap": gap.mean(axis=1),
        "worst gap": gap.min(axis=1),
    }
    return ranked(pd.DataFrame(to_rank)).join(pd.DataFrame(as_they_are).astype(float).fillna(0))


def ranked(values: pd.DataFrame) -> pd.DataFrame:
    """Each value as its place in the class, from -0.5 to 0.5. Unknown is 0, the middle."""
    places = values.astype(float).round(6).rank()  # rounding keeps the order of a sum from breaking ties
    return ((places - 0.5) / places.count() - 0.5).fillna(0)


def click_features(cohort: Cohort) -> pd.DataFrame:
    values = activity(cohort).join(pace(cohort))
    # Ranks hide how far a learner is from the rest, so two measures also go in as they are.
    idle, active = values["idle days"].clip(upper=cohort.days), values["active days"]
    return ranked(values).assign(silence=idle / cohort.days, attendance=active / cohort.days)
