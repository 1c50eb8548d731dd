"""The alert model: logistic regressions that order a class, set to the share at risk that its course has had."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold

from courseatlas.intervals import Estimate
from courseatlas.learners.cohorts import Cohort
from courseatlas.learners.drift import broken, gaps
from courseatlas.learners.features import background, click_features, coursework
from courseatlas.learners.metrics import auc, auc_estimate
from courseatlas.thresholds import ALERT_LEARNERS

RULE_WEIGHT, RULE_LEARNERS = 1.5, 1000  # the rule's weight in the log-odds halves at this many learners
TO_CARRY_OVER = 500  # learners of a single course, for its model to be used on another


def stack(cohorts: dict[str, Cohort], measure: Callable[[Cohort], pd.DataFrame | pd.Series]) -> pd.DataFrame:
    """One table for all cohorts, indexed by offering and learner. A column that a cohort lacks is 0."""
    tables = {name: measure(cohort) for name, cohort in cohorts.items()}
    return pd.concat(tables, names=["offering", "learner"]).fillna(0)


def alert_features(cohort: Cohort) -> pd.DataFrame:
    """The model's input, without the days that the log lacks, or any resource whose logging has broken."""
    logged = cohort.without_days(gaps(cohort))
    parts = [click_features(logged.without(broken(logged))), coursework(cohort), background(cohort)]
    return pd.concat(parts, axis=1)


def outcomes(roster: pd.DataFrame) -> pd.Series:
    return roster.set_index(["offering", "learner"])["at_risk"].dropna().astype(bool)


def enough(at_risk: pd.Series) -> bool:
    return min(at_risk.sum(), (~at_risk).sum()) >= ALERT_LEARNERS


def offering_of(rows: pd.DataFrame | pd.Series) -> pd.Index:
    return rows.index.get_level_values("offering")


def inactivity(features: pd.DataFrame) -> pd.Series:
    """The rule, from -0.5 to 0.5: fewest active days first, and among equals the longest idle."""
    return -features["active days"] + 1e-6 * features["idle days"]


def usual_odds(at_risk: pd.Series) -> pd.Series:
    """By offering, the log-odds of being at risk."""
    by_offering = at_risk.groupby("offering")
    return logit((by_offering.sum() + 0.5) / (by_offering.size() + 1))


def regression(past: pd.DataFrame, at_risk: pd.Series, present: pd.DataFrame, strength: float) -> pd.Series:
    """Log-odds up to a constant. Knowing each offering's usual odds, the weights only compare classmates."""
    inputs = np.column_stack([past, usual_odds(at_risk)[offering_of(past)]])
    # Newton's steps are few, but each costs the square of the number of features.
    solver = "newton-cholesky" if inputs.shape[1] < 300 else "newton-cg"
    model = LogisticRegression(C=strength, solver=solver, tol=1e-3).fit(inputs, at_risk)
    return present @ model.coef_[0, :-1]


def log_odds(past: pd.DataFrame, at_risk: pd.Series, present: pd.DataFrame, courses: pd.Series) -> pd.Series:
    """The mean of a regression on all courses and one on the learner's own, shrunk toward the rule."""
    strength = float(np.clip(len(past) / 5000, 0.05, 1))
    odds = regression(past, at_risk, present, strength)
    taught, asked = (courses[offering_of(rows)].to_numpy() for rows in (past, present))
    for course in set(taught) & set(asked):
        own, now = taught == course, asked == course
        if enough(at_risk[own]) and not own.all():
            odds[now] = (odds[now] + regression(past[own], at_risk[own], present[now], strength)) / 2
    return odds + RULE_WEIGHT * RULE_LEARNERS / (RULE_LEARNERS + len(past)) * inactivity(present)


def expected_shares(at_risk: pd.Series, offerings: pd.DataFrame) -> pd.Series:
    """The share at risk to expect in each offering, from its course and the month in which it starts."""
    kinds = pd.get_dummies(offerings[["course"]].assign(month=offerings["start"].dt.month).astype(str))
    odds, sizes = usual_odds(at_risk), at_risk.groupby("offering").size()
    model = Ridge(alpha=0.3).fit(kinds.loc[odds.index], odds, sample_weight=sizes / (sizes + 100))
    return pd.Series(expit(model.predict(kinds)), offerings.index)


def with_mean(odds: pd.Series, share: float) -> pd.Series:
    """Risks in the order of these log-odds, whose mean is the share."""
    values = odds.to_numpy() - odds.mean()
    return pd.Series(
        expit(values + brentq(lambda shift: expit(values + shift).mean() - share, -50, 50)), odds.index
    )


def predict_risk(
    past: pd.DataFrame, at_risk: pd.Series, present: pd.DataFrame, offerings: pd.DataFrame
) -> pd.Series:
    """Learn from the `past` learners who have an outcome, and give the risk of each `present` one."""
    rows = at_risk.index.get_indexer(past.index)
    past, at_risk = past[rows >= 0].sort_index(axis=1), at_risk.iloc[rows[rows >= 0]]
    present = present.reindex(columns=past.columns, fill_value=0)
    shares, odds = expected_shares(at_risk, offerings), log_odds(past, at_risk, present, offerings["course"])
    return odds.groupby("offering").transform(lambda own: with_mean(own, shares[own.name]))


class Backtest(NamedTuple):
    """How the model ranked past learners whom it had not seen, beside the rule."""

    held_out: str  # courses, offerings or learners
    rule: float
    gain: Estimate
    won: int
    offerings: int
    trusted: bool


def backtest(past: pd.DataFrame, at_risk: pd.Series, courses: pd.Series, new_course: bool) -> Backtest:
    """Hold out what will be new in use: whole courses or offerings if there are several, or else learners.

    `past` and `at_risk` have the same rows.
    """
    units = {"offerings": offering_of(past), "learners": np.arange(len(past))}
    if new_course:
        units = {"courses": courses[offering_of(past)], **units}
    held_out, groups = next((name, unit) for name, unit in units.items() if len(set(unit)) > 1)
    rule = inactivity(past)
    model = rule.copy()
    for train, test in GroupKFold(min(3, len(set(groups)))).split(past, groups=groups):
        if at_risk.iloc[train].nunique() == 2:
            odds = log_odds(past.iloc[train], at_risk.iloc[train], past.iloc[test], courses)
            model.iloc[test] = odds.groupby("offering").rank(pct=True) - 0.5
    scores = pd.DataFrame({"y": at_risk, "model": model, "rule": rule})
    gains = (
        scores.groupby("offering").apply(lambda own: auc(own.y, own.model) - auc(own.y, own.rule)).dropna()
    )
    gain, won = auc_estimate(at_risk, model, rule), int((gains > 0).sum())
    untried = new_course and held_out != "courses" and len(past) < TO_CARRY_OVER
    trusted = gain.low > 0 and won >= len(gains) / 2 and not untried
    return Backtest(held_out, auc(at_risk, rule), gain, won, len(gains), trusted)
