"""Analogy equations from stated relations: a is to b as c is to what?"""

from itertools import combinations

import numpy as np
import pandas as pd

from courseatlas.courses.space import Space, places
from courseatlas.intervals import Estimate, bootstrap
from courseatlas.thresholds import ANALOGY_KINDS

TERMS = ["a", "b", "c", "expected"]
MOST_PAIRS = 40


def choose_pairs(relations: pd.DataFrame, most: int = MOST_PAIRS, seed: int = 0) -> pd.DataFrame:
    """The distinct pairs of each kind, `most` drawn at random if there are more. Quadruples are all kept."""
    pairs = relations[relations.kind.isin(ANALOGY_KINDS) & (relations.course_a != relations.course_b)]
    pairs = pairs.assign(group=pairs.group.where(pairs.kind == "topical", "")).astype(str)
    pairs = pairs[(pairs.kind != "topical") | (pairs.group != "")]
    key = ["kind", "group", "course_a", "course_b"]
    pairs = pairs.drop_duplicates(key).sort_values(key, ignore_index=True)
    pairs = pairs[pairs.duplicated(["kind", "group"], keep=False)]  # a lone pair makes no equation
    drawn = pairs.sample(frac=1, random_state=seed).groupby("kind").cumcount().sort_index() < most
    return pairs[drawn | (pairs.kind == "topical")].reset_index(drop=True)


def make_equations(pairs: pd.DataFrame) -> pd.DataFrame:
    """Four equations b - a + c = expected for every two pairs of a kind (and group) that share no course.

    `one` and `other` number the two pairs; a quadruple was stated as a whole, so it has one number.
    """
    rows = []
    for kind in ANALOGY_KINDS:
        for _, group in pairs[pairs.kind == kind].groupby("group"):
            numbers = [group.index[0]] * len(group) if kind == "topical" else group.index
            listed = zip(numbers, group.course_a, group.course_b, strict=True)
            for (i, a, b), (j, c, d) in combinations(listed, 2):
                if len({a, b, c, d}) == 4:
                    forms = [(a, b, c, d), (c, d, a, b), (b, a, d, c), (d, c, b, a)]
                    rows += [(kind, *form, i, j) for form in forms]
    return pd.DataFrame(rows, columns=["kind", *TERMS, "one", "other"])


def solve(space: Space, equations: pd.DataFrame, offset: float = 1) -> np.ndarray:
    """The expected course's rank near c + offset * (b - a), leaving out the three given courses."""
    a, b, c, expected = (space.rows(equations[term]) for term in TERMS)
    # Many equations share few courses, and a sum's products are the sum of its terms' products.
    given = np.column_stack([a, b, c])
    used, place = np.unique(given, return_inverse=True)
    products, (a, b, c) = space.unit[used] @ space.unit.T, place.reshape(-1, 3).T

    def score(part: slice) -> np.ndarray:
        return products[c[part]] + offset * (products[b[part]] - products[a[part]])

    return places(score, expected, given)


def over_pairs(equations: pd.DataFrame, values: pd.Series, seed: int = 0) -> Estimate:
    """The mean of a value per equation, with an interval from resampling the pairs behind the equations."""
    couples = values.astype(float).groupby([equations.one, equations.other]).mean()
    numbers, pairs = pd.factorize(couples.index.to_frame().to_numpy().ravel())
    (one, other), means = numbers.reshape(-1, 2).T, couples.to_numpy()
    sizes = equations.groupby(["one", "other"]).size().to_numpy()

    def mean(drawn: np.ndarray) -> float:
        times = np.bincount(drawn.astype(int), minlength=len(pairs))
        weights = sizes * times[one] * np.where(one == other, 1, times[other])
        return np.average(means, weights=weights if weights.any() else sizes)

    return bootstrap(np.arange(len(pairs)), mean, seed)
