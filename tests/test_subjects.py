import numpy as np
import pandas as pd
import pytest
from chapters import lift
from hypothesis import given, settings
from hypothesis import strategies as st

from courseatlas.courses.space import Space, unit
from courseatlas.courses.subjects import centroids, examples
from courseatlas.courses.validation import families
from courseatlas.intervals import clear_gain, over_groups

sums, lower_levels = lift(4, "sums"), lift(5, "lower_levels")


def test_centroids_give_each_course_an_equal_say():
    space = Space(pd.Index(list("abcde")), np.array([[10, 0], [0, 1], [1, 1], [1, 0], [1, 0]]))
    found = centroids(space, pd.Series(["X", "X", "Y", "", ""], space.courses), fewest=2)
    assert list(found.courses) == ["X"]
    assert found["X"] == pytest.approx([0.5, 0.5])


def test_examples_put_the_wanted_first():
    assert examples(pd.Index(list("abcd")), ["c", "unknown", "a"], 3) == ["c", "a", "b"]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10**6), st.integers(3, 6))
def test_sums_agree_with_one_query_at_a_time(seed, n):
    subjects = Space(pd.Index(list("abcdef")[:n]), np.random.default_rng(seed).normal(size=(n, 4)))
    found = sums(subjects)
    assert len(found) == n * (n - 1) // 2
    for a, b, nearest, cosine, new in found.to_numpy():
        slow = subjects.nearest(unit(subjects[a]) + unit(subjects[b]), 1, exclude=[a, b])
        assert (nearest, cosine) == (slow.index[0], pytest.approx(slow.iloc[0]))
        assert new == all(subjects.nearest(x, 1, exclude=[a, b]).index[0] != nearest for x in (a, b))


def test_families_chain_through_sets_and_listings():
    courses = pd.DataFrame({"listing": ["a", "b", "c", "c", "d"]}, ["a", "b", "c #1", "c #2", "d"])
    sets = pd.DataFrame({"set": [0, 0, 1, 1], "course": ["a", "b", "b", "c #1"]})
    assert list(pd.factorize(families(courses, sets))[0]) == [0, 0, 0, 0, 1]
    assert list(pd.factorize(families(courses, sets[:0]))[0]) == [0, 1, 2, 2, 3]


@pytest.mark.parametrize(
    ("levels", "lower"),
    [
        (["Graduate", "Lower division", "Upper division"], ["Lower division"]),
        (["1000", "200", "300"], ["200"]),
        (["0"] + ["1", "2", "3"] * 10, ["0", "1"]),
        (["lower", "lower", ""], []),
        (["Bachelor", "Master"], []),
        (["", ""], []),
    ],
)
def test_lower_levels(levels, lower):
    assert lower_levels(pd.Series(levels)) == lower


def test_copies_within_a_group_do_not_narrow_the_interval():
    scores = pd.Series(np.arange(10.0))
    copies = pd.Series(np.repeat(scores.to_numpy(), 50))
    assert over_groups(copies, copies) == pytest.approx(over_groups(scores, scores))


def test_columns_weigh_the_same_however_many_values_they_have():
    scores = pd.DataFrame({"a": [1, 1, 1, 1], "b": [0, np.nan, np.nan, np.nan]})
    assert over_groups(scores, pd.Series(range(4)))[0] == 0.5


def test_a_true_sum_keeps_its_margin_on_other_courses_and_a_lucky_one_does_not():
    fair_margins = lift(4, "fair_margins", "margins", "best_sums", "sums")
    rng, names = np.random.default_rng(0), pd.Index(range(600)).astype(str)
    filed = pd.Series(np.arange(600) % 30, names).astype(str)
    centers = np.eye(30, 40)
    centers[2] = unit(centers[0] + centers[1])
    planted = fair_margins(
        Space(names, centers[np.arange(600) % 30] + rng.normal(0, 0.05, (600, 40))), filed, 0
    )
    assert planted["2"] == pytest.approx(1 - 0.5**0.5, abs=0.03)
    assert not clear_gain(fair_margins(Space(names, rng.normal(size=(600, 40))), filed, 0))


def test_a_few_lucky_units_are_no_clear_gain():
    assert clear_gain([0.1] * 8) and not clear_gain([0.1] * 7) and not clear_gain([])
