"""The alert model: logistic regression and boosted trees, averaged."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from courseatlas.learners.cohorts import Cohort
from courseatlas.learners.drift import broken
from courseatlas.learners.features import click_features, coursework
from courseatlas.thresholds import ALERT_LEARNERS

MOST_COURSES = 30  # rarer courses share one correction


def stack(cohorts: dict[str, Cohort], measure: Callable[[Cohort], pd.DataFrame | pd.Series]) -> pd.DataFrame:
    """One table for all cohorts, indexed by offering and learner. A column that a cohort lacks is 0."""
    tables = {name: measure(cohort) for name, cohort in cohorts.items()}
    return pd.concat(tables, names=["offering", "learner"]).fillna(0)


def alert_features(cohort: Cohort) -> pd.DataFrame:
    """The model's input, without any resource whose logging has broken."""
    return click_features(cohort.without(broken(cohort))).join(coursework(cohort))


def outcomes(roster: pd.DataFrame) -> pd.Series:
    return roster.set_index(["offering", "learner"])["at_risk"].dropna().astype(bool)


def enough(at_risk: pd.Series) -> bool:
    return min(at_risk.sum(), (~at_risk).sum()) >= ALERT_LEARNERS


def predict_risk(
    past: pd.DataFrame, at_risk: pd.Series, present: pd.DataFrame, offerings: pd.DataFrame, seed: int = 0
) -> pd.Series:
    """Learn from the `past` learners who have an outcome, and give the risk of each `present` one.

    The regression has weights that all courses share, and a correction to them for each past course.
    Both models know the course and the month it starts in, since the share at risk varies with both.
    """
    past = past[past.index.isin(at_risk.index)]
    columns = sorted(past.columns[past.max() > past.min()])
    kinds = pd.DataFrame({"course": offerings["course"], "month": offerings["start"].dt.month}).astype(str)
    encoder = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_COURSES, sparse_output=False)
    encoder.fit(kinds.loc[past.index.get_level_values("offering")])
    is_course = np.char.startswith(encoder.get_feature_names_out().astype(str), "course")

    def inputs(rows: pd.DataFrame) -> tuple[sparse.csr_array, np.ndarray]:
        values = rows.reindex(columns=columns, fill_value=0).to_numpy(float)
        kind = encoder.transform(kinds.loc[rows.index.get_level_values("offering")])
        shared = sparse.csr_array(values)
        own = [sparse.diags_array(0.5 * member) @ shared for member in kind.T[is_course]]
        return sparse.hstack([shared, *own, kind], format="csr"), np.hstack([values, kind])

    # With few learners, both models are held back further.
    linear = LogisticRegression(C=np.clip(len(past) / 5000, 0.2, 1), max_iter=1000)
    boosted = HistGradientBoostingClassifier(
        max_iter=int(np.clip(len(past) // 50, 10, 150)),
        learning_rate=0.06,
        max_depth=4,
        min_samples_leaf=60,
        max_features=0.3,
        max_bins=32,
        early_stopping=False,
        random_state=seed,
    )
    log_odds = [
        model.fit(train, at_risk[past.index]).decision_function(test)
        for model, train, test in zip((linear, boosted), inputs(past), inputs(present), strict=True)
    ]
    return pd.Series(expit(np.mean(log_odds, axis=0)), present.index)
