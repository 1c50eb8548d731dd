"""The spread that stands beside every score."""

from collections.abc import Callable
from typing import Any

import numpy as np

Estimate = tuple[float, float, float]


def bootstrap(
    values: Any, statistic: Callable[[Any], Any] = np.mean, seed: int = 0, draws: int = 1000
) -> Estimate:
    """The statistic and its 95% interval, from resampling the rows of an array or a table."""
    rows = values if hasattr(values, "columns") else np.asarray(values)
    if len(rows) == 0:
        return np.nan, np.nan, np.nan
    rng = np.random.default_rng(seed)
    resampled = [statistic(rows.take(rng.integers(len(rows), size=len(rows)), axis=0)) for _ in range(draws)]
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return float(statistic(rows)), float(low), float(high)


def interval_text(estimate: Estimate, spec: str = ".2f") -> str:
    value, low, high = estimate
    return "n/a" if np.isnan(value) else f"{value:{spec}} ({low:{spec}} to {high:{spec}})"
