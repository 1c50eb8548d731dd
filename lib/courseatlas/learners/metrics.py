"""Scores of a prediction, quick enough to resample."""

import numpy as np
from numpy.typing import ArrayLike


def auc(at_risk: ArrayLike, risk: ArrayLike) -> float:
    """The chance that a learner at risk is ranked above one who is not. A tie counts half."""
    _, level = np.unique(risk, return_inverse=True)
    truth = np.asarray(at_risk, bool)
    yes, no = np.bincount(level, truth), np.bincount(level, ~truth)
    pairs = yes.sum() * no.sum()
    return float(yes @ (no.cumsum() - no / 2) / pairs) if pairs else np.nan


def calibration_error(at_risk: ArrayLike, risk: ArrayLike) -> float:
    """The gap between stated risk and the share at risk, in ten bins of equal width, weighted by size."""
    stated = np.asarray(risk, float)
    gaps = np.bincount((10 * stated).astype(int).clip(max=9), stated - np.asarray(at_risk, float))
    return float(np.abs(gaps).sum() / len(stated))
