"""What the alert model knows of a learner: activity, pace and submissions, each beside the class's."""

import numpy as np
import pandas as pd

from courseatlas.learners.cohorts import LEAD_IN, Cohort, daily_counts, learner_rows

MOST_RESOURCES = 15
FEWEST_ALIKE = 10  # classmates with one value of a background column, for it to count


def fading(age: np.ndarray, half_life: float) -> np.ndarray:
    return 0.5 ** (age / half_life)


def idle_days(cohort: Cohort) -> pd.Series:
    """Whole days since the last event; infinite if there was none."""
    last = np.full(len(cohort.learners), -np.inf)
    np.maximum.at(last, learner_rows(cohort.events, cohort.learners), cohort.events["day"].to_numpy(float))
    return pd.Series(cohort.days - 1 - last, cohort.learners)


def active_days(cohort: Cohort, first: int = 0) -> pd.Series:
    counts = daily_counts(cohort.events, cohort.learners, cohort.days, first)
    return pd.Series((counts > 0).sum(axis=1), cohort.learners)


def activity(cohort: Cohort) -> pd.DataFrame:
    """How much, how recently and how steadily, in all and for each resource in common use."""
    clicks = daily_counts(cohort.events, cohort.learners, cohort.days, -LEAD_IN)
    active, age = clicks > 0, np.arange(clicks.shape[1])[::-1]
    day = np.arange(cohort.days)
    weekly = np.add.reduceat(active[:, LEAD_IN:], day[::7], axis=1, dtype=int)
    gaps = day - np.maximum.accumulate(np.where(active[:, LEAD_IN:], day, -1), axis=1)
    columns = {
        "active days": weekly.sum(axis=1),
        "active weeks": (weekly > 0).sum(axis=1),
        "unevenness": weekly.std(axis=1) / (weekly.mean(axis=1) + 0.5),
        "clicks": clicks[:, LEAD_IN:].sum(axis=1),
        "clicks a day": clicks.sum(axis=1) / np.maximum(active.sum(axis=1), 1),
        "days before the start": active[:, :LEAD_IN].sum(axis=1),
        "clicks before the start": clicks[:, :LEAD_IN].sum(axis=1),
        "idle days": idle_days(cohort).to_numpy(),
        "longest gap": gaps.max(axis=1),
        "mean gap": gaps.mean(axis=1),
        "on busy days": active @ active.mean(axis=0) / (active.sum(axis=1) + 1),
        "trend": active @ fading(age, 10) / (active @ fading(age, 30) + 1),
    }
    for half_life in (3, 10, 30):
        columns[f"recent days ({half_life})"] = active @ fading(age, half_life)
        columns[f"recent clicks ({half_life})"] = np.sqrt(clicks) @ fading(age, half_life)
    resources, used = cohort.use
    cell = resources.get_indexer(cohort.events["resource"]) * len(active) + learner_rows(
        cohort.events, cohort.learners
    )
    totals = np.bincount(cell, cohort.events["count"], len(resources) * len(active)).reshape(-1, len(active))
    users = pd.Series((totals > 0).sum(axis=1))
    for number in users[users >= len(active) / 10].nlargest(MOST_RESOURCES).index:
        columns[f"{resources[number]}: recent days"] = used[number] @ fading(age, 30)
        columns[f"{resources[number]}: clicks"] = totals[number]
    return as_table(columns, cohort)


def as_table(columns: dict[str, np.ndarray], cohort: Cohort) -> pd.DataFrame:
    return pd.DataFrame(np.array(list(columns.values()), float).T, cohort.learners, list(columns))


def openings(cohort: Cohort) -> pd.DataFrame:
    """A row for each learner (by place) and item (by number) opened, with what the class did with that item."""
    events, size = cohort.events, len(cohort.learners)
    resource, item = (pd.Categorical(events[name]) for name in ("resource", "item"))
    key = (resource.codes.astype(int) * len(item.categories) + item.codes) * size + learner_rows(
        events, cohort.learners
    )
    visits = events.groupby(key, sort=False)
    opened = pd.DataFrame(
        {"first": visits["day"].min(), "days": visits.size(), "clicks": visits["count"].sum()}
    )
    opened["item"], opened["learner"] = np.divmod(opened.index, size)
    by_item = opened.groupby("item", sort=False)
    return opened.assign(
        share=by_item["first"].transform("size") / size,
        usual_day=by_item["first"].transform("median"),
        usual_clicks=by_item["clicks"].transform("mean"),
    )


def pace(cohort: Cohort) -> pd.DataFrame:
    """How many of the items that classmates opened a learner opened too, how late and how thoroughly."""
    opened = {name: column.to_numpy() for name, column in openings(cohort).items()}
    share, late = opened["share"], opened["first"] - opened["usual_day"]
    effort, age = np.minimum(opened["clicks"] / opened["usual_clicks"], 1), cohort.days - opened["usual_day"]

    def total(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(opened["learner"], values, len(cohort.learners))

    amounts = {
        "items": None,
        "coverage": share,
        "core coverage": share**3,
        "new items (7)": share * fading(age, 7),
        "new items (21)": share * fading(age, 21),
        "revisits": share * np.log1p(opened["days"]),
        "depth": share * np.log1p(opened["clicks"]),
        "long items done": share * effort * np.log1p(opened["usual_clicks"]),
    }
    per_item = {"days an item": opened["days"], "rare items": share < 0.15, "popularity": share}
    per_item |= {"well ahead": late < -7, "well behind": late > 7}
    weighted = {"lateness": late, "out of step": np.abs(late), "thoroughness": effort}
    sums = {name: total(values) for name, values in amounts.items()}
    # The extra item keeps one or two openings from giving an extreme average.
    sums |= {name: total(values) / (sums["items"] + 1) for name, values in per_item.items()}
    sums |= {name: total(share * values) / (sums["coverage"] + 1) for name, values in weighted.items()}
    return as_table(sums, cohort)


def gradebook(cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Learners by assessments, earliest first: the day of first submission, and the best mark returned."""
    work = cohort.submissions
    column, assessments = pd.factorize(work["assessment"], sort=True)
    day, mark = np.full((2, len(cohort.learners), len(assessments)), np.nan)
    np.fmin.at(day, (learner_rows(work, cohort.learners), column), work["day"].to_numpy(float))
    np.fmax.at(mark, (learner_rows(work, cohort.learners), column), work["mark"].to_numpy(float))
    days, marks = (pd.DataFrame(values, cohort.learners, assessments) for values in (day, mark))
    order = np.argsort(days.median().to_numpy(), kind="stable")
    return days.iloc[:, order], marks.iloc[:, order]


def coursework(cohort: Cohort) -> pd.DataFrame:
    """Work counts as due to the degree that classmates have handed it in, so no deadline is needed."""
    day, mark = gradebook(cohort)
    missed, marked = day.isna().to_numpy(bool), mark.notna().to_numpy(bool)
    share, weight = 1 - missed.mean(axis=0), marked.mean(axis=0) ** 2
    due, late = share > 0.5, (day - day.median()).to_numpy(float)
    standing = np.where(marked, ranked(mark), np.nan)
    gap = ((mark - mark.mean()) / mark.std()).to_numpy(float).clip(-3, 3) / 4  # pass-or-fail is no outlier

    def mean(values: np.ndarray) -> np.ndarray:
        known = (~np.isnan(values)).sum(axis=1)
        return np.nansum(values, axis=1) / np.where(known, known, np.nan)

    def least(values: np.ndarray) -> np.ndarray:
        return np.fmin.reduce(values, axis=1, initial=np.nan)

    to_rank = {
        "late work": mean(late[:, share > 0.2]),
        "latest work": -least(-late[:, share > 0.2]),
        "work handed in": ~missed @ share,
        "work ahead": ~missed @ (share * (share <= 0.2)),
    }
    as_they_are = {
        "work missed": -least(-1.0 * missed * share**2),
        "share missed": missed @ share**2 / max((share**2).sum(), 1),
        "any work missed": missed[:, due].any(axis=1),
        "last work missed": missed[:, due][:, -1:].any(axis=1),
        "share late": (late[:, due] > 1).sum(axis=1) / max(due.sum(), 1),
        "last work late": mean(late[:, due][:, -1:]).clip(-7, 14) / 14,
        "work before the start": (day < 0).any(axis=1),
        "mark standing": mean(standing),
        "worst standing": least(standing),
        "weighted standing": np.nan_to_num(standing) @ weight / max(weight.sum(), 1),
        "mark gap": mean(gap),
        "worst gap": least(gap),
        "weighted gap": np.nan_to_num(gap) @ weight / max(weight.sum(), 1),
        "last gap": mean(pd.DataFrame(gap[:, due]).ffill(axis=1).to_numpy(float)[:, -1:]),
        "very low mark": (gap[:, due] < -0.4).any(axis=1),
    }
    parts = [ranked(as_table(to_rank, cohort)), as_table(as_they_are, cohort).fillna(0)]
    return pd.concat(parts, axis=1).add_prefix("work: ")


def background(cohort: Cohort) -> pd.DataFrame:
    """The roster's columns: a number as a place in the class, and a word as a column for each common value."""
    columns = {}
    for name, values in cohort.background.items():
        if pd.api.types.is_numeric_dtype(values):
            columns[f"background: {name}"] = ranked(values.to_frame())[name].to_numpy()
        else:
            common = values.value_counts().loc[lambda alike: alike >= FEWEST_ALIKE].index
            columns |= {f"background: {name} = {value}": (values == value).to_numpy() for value in common}
    return pd.DataFrame(columns, cohort.learners, dtype=float)


def ranked(values: pd.DataFrame) -> pd.DataFrame:
    """Each value as its place in the class, from -0.5 to 0.5. Unknown is 0, the middle."""
    order = values.astype(float).round(6).rank().to_numpy()  # rounding keeps a sum's order from breaking ties
    known = np.maximum((~np.isnan(order)).sum(axis=0), 1)
    return pd.DataFrame(np.nan_to_num((order - 0.5) / known - 0.5), values.index, values.columns)


def click_features(cohort: Cohort) -> pd.DataFrame:
    values = pd.concat([activity(cohort), pace(cohort)], axis=1)
    # Ranks hide how far a learner is from the rest, so two measures also go in as they are.
    idle, active = values["idle days"].clip(upper=cohort.days), values["active days"]
    return ranked(values).assign(silence=idle / cohort.days, attendance=active / cohort.days)
