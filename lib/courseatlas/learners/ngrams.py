"""The method of Brooks, Thompson and Teasley (2014): 357 features for each resource, and a tree."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from courseatlas.learners.cohorts import daily_counts

PAPER_DAYS = 71
GRAINS = {"day": 1, "3-day span": 3, "week": 7, "month": 30}
LENGTHS = (2, 3, 4, 5)
PATTERNS = [f"{code:0{n}b}" for n in LENGTHS for code in range(2**n)]


def accessed(counts: np.ndarray, size: int) -> np.ndarray:
    """Whether each span of `size` days saw an access. The last span may be short."""
    return np.logical_or.reduceat(counts > 0, np.arange(0, counts.shape[1], size), axis=1)


def count_ngrams(bits: np.ndarray) -> np.ndarray:
    """How often each of PATTERNS occurs in each row, overlaps included."""
    rows, codes, blocks = len(bits), bits.astype(np.uint8), []
    for n in LENGTHS:
        codes = 2 * codes[:, :-1] + bits[:, n - 1 :]  # each window of n bits, read as a binary number
        cells = codes + 2**n * np.arange(rows)[:, None]
        blocks.append(np.bincount(cells.ravel(), minlength=rows * 2**n).reshape(rows, 2**n))
    return np.hstack(blocks, dtype=np.float32)


def min_max(counts: np.ndarray) -> np.ndarray:
    return (counts - counts.min(axis=0)) / np.maximum(np.ptp(counts, axis=0), 1)


@cache
def feature_names(resource: str, spans: tuple[int, ...]) -> list[str]:
    names = [f"used in {grain} {i}" for grain, n in zip(GRAINS, spans, strict=True) for i in range(n)]
    names += [f"accesses on weekday {i}" for i in range(7)]
    names += [f"pattern {pattern} by {grain}" for grain in GRAINS for pattern in PATTERNS]
    return [f"{resource}: {name}" for name in names]


def ngram_features(
    events: pd.DataFrame, learners: pd.Index, resources: Sequence[str], days: int = PAPER_DAYS
) -> pd.DataFrame:
    """A row for each learner of one offering, from days 0 to `days` - 1. Weekday 0 is that of day 0."""
    blocks, names = [], []
    for resource in resources:
        counts = daily_counts(events[events["resource"] == resource], learners, days)
        series = [accessed(counts, size) for size in GRAINS.values()]
        patterns = [min_max(count_ngrams(bits)) for bits in series]
        if days == PAPER_DAYS:  # the paper has a 25th three-day span, which 71 days never reach
            series[1] = np.pad(series[1], [(0, 0), (0, 1)])
        weekdays = [counts[:, i::7].sum(axis=1, keepdims=True) for i in range(7)]
        blocks += series + weekdays + patterns
        names += feature_names(resource, tuple(bits.shape[1] for bits in series))
    return pd.DataFrame(np.hstack(blocks, dtype=np.float32), index=learners, columns=names, copy=False)


def paper_resources(events: pd.DataFrame, named: Sequence[str]) -> list[str]:
    """The named resources that the log has, or else its three most used."""
    present = [name for name in named if (events["resource"] == name).any()]
    return present or list(events.groupby("resource")["count"].sum().nlargest(3).index)


def paper_tree(features: pd.DataFrame, at_risk: pd.Series, seed: int = 0) -> DecisionTreeClassifier:
    """CART in place of J48. A split is pruned unless it saves more bits than it takes to name its feature."""
    price = np.log2(features.shape[1]) / len(features)
    tree = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=50, ccp_alpha=price, random_state=seed
    )
    return tree.fit(features, at_risk)
