"""Scores of a prediction, quick enough to resample, and counts that are safe to publish."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def auc(at_risk: ArrayLike, risk: ArrayLike) -> float:
    """The chance that a learner at risk is ranked above one who is not. A tie counts half."""
    _, level = np.unique(risk, return_inverse=True)
    truth = np.asarray(at_risk, bool)
    yes, no = np.bincount(level, truth), np.bincount(level, ~truth)
    pairs = yes.sum() * no.sum()
    return float(yes @ (no.cumsum() - no / 2) / pairs) if pairs else np.nan


def kappa(at_risk: ArrayLike, flagged: ArrayLike) -> float:
    truth, said = np.asarray(at_risk, bool), np.asarray(flagged, bool)
    chance = truth.mean() * said.mean() + (1 - truth.mean()) * (1 - said.mean())
    return float(((truth == said).mean() - chance) / (1 - chance))


def calibration_error(at_risk: ArrayLike, risk: ArrayLike) -> float:
    """The gap between stated risk and the share at risk, in ten bins of equal width, weighted by size."""
    stated = np.asarray(risk, float)
    gaps = np.bincount((10 * stated).astype(int).clip(max=9), stated - np.asarray(at_risk, float))
    return float(np.abs(gaps).sum() / len(stated))


def roughly(count: float, threshold: int) -> str:
    """Rounded to the privacy threshold, so that a hidden count cannot be had by subtraction."""
    step = max(threshold, 1)
    return f"<{step}" if count < step else f"{step * round(count / step):,}"


def share_text(hits: pd.Series, threshold: int) -> str:
    """A percentage, or only a bound if it would give away a count below the threshold."""
    yes, total = hits.sum(), len(hits)
    if total < max(2 * threshold, 1):
        return "too few"
    if yes < threshold:
        return f"under {threshold / total:.0%}"
    return f"over {1 - threshold / total:.0%}" if total - yes < threshold else f"{yes / total:.0%}"
