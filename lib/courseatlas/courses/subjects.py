"""Groups of courses as vectors."""

from collections.abc import Sequence

import pandas as pd

from courseatlas.courses.space import Space


def centroids(space: Space, groups: pd.Series, fewest: int = 3) -> Space:
    """The mean unit vector of each named group of `fewest` courses or more, largest group first."""
    groups = groups.reindex(space.courses).fillna("")
    sizes = groups[groups != ""].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    names = sizes.index[sizes >= fewest]
    return Space(names, pd.DataFrame(space.unit).groupby(groups.to_numpy()).mean().loc[names].to_numpy())


def examples(available: pd.Index, wanted: Sequence[str], n: int) -> list[str]:
    """The first n names: those wanted that are available, then the rest in their order."""
    return list(dict.fromkeys([*(name for name in wanted if name in available), *available]))[:n]
