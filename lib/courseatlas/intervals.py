"""The spread that stands beside every score."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from courseatlas.thresholds import WITNESSES


class Estimate(NamedTuple):
    """A score with its 95% interval. `f"{estimate:.0%}"` gives "60% (55% to 65%)"."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        if np.isnan(self.value):
            return "n/a"
        value, low, high = (format(number, spec or ".2f") for number in self)
        return f"{value} ({low} to {high})"

    def verdict(self, above: str, below: str, undecided: str, bar: float = 0) -> str:
        """The words for an interval that is wholly above the bar, wholly below it, or neither."""
        if self.low > bar:
            return above
        return below if self.high < bar else undecided


def bootstrap(
    values: Any, statistic: Callable[[Any], Any] = np.mean, seed: int = 0, draws: int = 1000
) -> Estimate:
    """The statistic and its interval, from resampling the rows of an array or a table."""
    rows = values if hasattr(values, "columns") else np.asarray(values)
    if len(rows) == 0:
        return Estimate(np.nan, np.nan, np.nan)
    rng = np.random.default_rng(seed)
    resampled = [statistic(rows.take(rng.integers(len(rows), size=len(rows)), axis=0)) for _ in range(draws)]
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    return Estimate(float(statistic(rows)), float(low), float(high))


def clear_gain(differences: Any, seed: int = 0) -> bool:
    """Whether paired differences are above zero on average, with enough of them to trust the interval."""
    return len(differences) >= WITNESSES and bootstrap(differences, seed=seed).low > 0


def over_groups(scores: pd.Series | pd.DataFrame, groups: pd.Series, seed: int = 0) -> Estimate:
    """The mean score (of a table, the mean of its columns' means), with an interval over whole groups."""
    grouped = pd.DataFrame(scores).groupby(groups[scores.index].to_numpy())

    def mean(drawn: np.ndarray) -> float:
        total, count = drawn.sum(axis=0)
        return np.mean(total[count > 0] / count[count > 0])

    return bootstrap(np.stack([grouped.sum(), grouped.count()], axis=1), mean, seed)
