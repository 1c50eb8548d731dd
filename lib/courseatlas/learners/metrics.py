"""Scores of a prediction, quick enough to resample."""

import numpy as np
from numpy.typing import ArrayLike

from courseatlas.intervals import Estimate


def wins(at_risk: ArrayLike, risk: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """For those at risk and for the others: each one's share of rightly ordered pairs. A tie counts half."""
    _, level = np.unique(risk, return_inverse=True)
    truth = np.asarray(at_risk, bool)
    yes, no = np.bincount(level, truth), np.bincount(level, ~truth)
    below, above = (no.cumsum() - no / 2) / no.sum(), 1 - (yes.cumsum() - yes / 2) / yes.sum()
    return below[level[truth]], above[level[~truth]]


def auc(at_risk: ArrayLike, risk: ArrayLike) -> float:
    """The chance that a learner at risk is ranked above one who is not."""
    truth = np.asarray(at_risk, bool)
    return float(wins(truth, risk)[0].mean()) if truth.any() and not truth.all() else np.nan


def auc_estimate(at_risk: ArrayLike, risk: ArrayLike, baseline: ArrayLike | None = None) -> Estimate:
    """The AUC, or its gain over a baseline on the same learners, with DeLong's interval over learners."""
    yes, no = wins(at_risk, risk)
    if baseline is not None:
        yes, no = (ours - theirs for ours, theirs in zip((yes, no), wins(at_risk, baseline), strict=True))
    margin = 1.96 * np.sqrt(yes.var(ddof=1) / len(yes) + no.var(ddof=1) / len(no))
    return Estimate(float(yes.mean()), float(yes.mean() - margin), float(yes.mean() + margin))


def calibration_error(at_risk: ArrayLike, risk: ArrayLike) -> float:
    """The gap between stated risk and the share at risk, in ten bins of equal width, weighted by size."""
    stated = np.asarray(risk, float)
    gaps = np.bincount((10 * stated).astype(int).clip(max=9), stated - np.asarray(at_risk, float))
    return float(np.abs(gaps).sum() / len(stated))
