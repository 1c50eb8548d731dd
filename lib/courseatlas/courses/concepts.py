"""Groups of courses as vectors, and what can be learned from them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from courseatlas.courses.space import Space
from courseatlas.courses.validation import components
from courseatlas.intervals import Estimate, bootstrap


def centroids(space: Space, groups: pd.Series, fewest: int = 3) -> Space:
    """The mean unit vector of each named group of `fewest` courses or more, largest group first."""
    groups = groups.reindex(space.courses).fillna("")
    sizes = groups[groups != ""].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    names = sizes.index[sizes >= fewest]
    return Space(names, pd.DataFrame(space.unit).groupby(groups.to_numpy()).mean().loc[names].to_numpy())


def examples(available: pd.Index, wanted: Sequence[str], n: int) -> list[str]:
    """The first n names: those wanted that are available, then the rest in their order."""
    return list(dict.fromkeys([*(name for name in wanted if name in available), *available]))[:n]


def sums(subjects: Space) -> pd.DataFrame:
    """For every two of three or more subjects, the other subject nearest to the sum of their unit vectors.

    `new` says that it is not simply the nearest to one of the two alone.
    """
    cosines, names, parts = subjects.unit @ subjects.unit.T, subjects.courses, []
    others = np.where(np.eye(len(names), dtype=bool), -np.inf, cosines)
    for i in range(len(names) - 1):
        j = np.arange(i + 1, len(names))
        both = (others[i] + others[j]) / np.sqrt(np.maximum(2 + 2 * cosines[i, j], 1e-12))[:, None]
        best = both.argmax(axis=1)
        alone = [np.where(np.isinf(both), -np.inf, side).argmax(axis=1) for side in (others[i], others[j])]
        pair = {"first": names[i], "second": names[j], "nearest": names[best], "cosine": both.max(axis=1)}
        parts.append(pd.DataFrame(pair | {"new": (best != alone[0]) & (best != alone[1])}))
    return pd.concat(parts, ignore_index=True)


def families(courses: pd.DataFrame, sets: pd.DataFrame) -> np.ndarray:
    """A number per course, shared by its twins: those in a validation set or under one listing with it."""
    keys = pd.concat([sets.set_index("course").set.map("set {}".format), "listing " + courses.listing])
    links = pd.DataFrame({"course_a": "course " + keys.index, "course_b": keys.to_numpy()})
    return components(links)["course " + courses.index].to_numpy()


def lower_levels(levels: pd.Series) -> list[str]:
    """The levels named as lower-division, or else the lowest-numbered ones that hold a tenth of the courses.

    Empty if neither names nor numbers tell, or if no other level would be left.
    """
    shares = levels[levels != ""].value_counts(normalize=True).sort_index()
    lower = shares.index[shares.index.str.contains(r"lower|intro|first|fresh|foundation|^ld$", case=False)]
    numbers = shares.index.to_series().str.extract(r"(\d+)")[0].dropna().astype(float).sort_values()
    if lower.empty and len(numbers) > 1:
        lower = numbers.index[shares[numbers.index].cumsum().shift(fill_value=0) < 0.1]
    return list(lower) if len(lower) < len(shares) else []


def over_groups(scores: pd.Series | pd.DataFrame, groups: pd.Series, seed: int = 0) -> Estimate:
    """The mean score (of a table, the mean of its columns' means), with an interval over whole groups."""
    grouped = pd.DataFrame(scores).groupby(groups[scores.index].to_numpy())

    def mean(drawn: np.ndarray) -> float:
        total, count = drawn.sum(axis=0)
        return np.mean(total[count > 0] / count[count > 0])

    return bootstrap(np.stack([grouped.sum(), grouped.count()], axis=1), mean, seed)
