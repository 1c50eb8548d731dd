import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from courseatlas.courses.space import Space, top
from courseatlas.courses.validation import held_out_sets, score_sets, validation_sets
from courseatlas.intervals import Estimate, bootstrap

seeded = settings(derandomize=True, deadline=None, max_examples=40)


def relations(*rows):
    return pd.DataFrame(rows, columns=["kind", "course_a", "course_b"], dtype=str)


def on_a_circle(**degrees):
    angles = np.radians(list(degrees.values()))
    return Space(pd.Index(degrees), np.c_[np.cos(angles), np.sin(angles)])


def test_algorithm_s1_by_hand():
    # From A: X, B, C. From B: X, A, C. From C: B, X, A. So the six ranks are 2, 3, 2, 3, 3 and 1.
    space = on_a_circle(A=0, X=10, B=30, C=80)
    sets = validation_sets(relations(("equivalent", "A", "B"), ("equivalent", "B", "C")), seed=0)
    score = score_sets(space, sets).iloc[0]
    assert score["rank"] == 2.5
    assert np.isclose(score.mrr, (1 + 2 / 2 + 3 / 3) / 6)


def test_ties_count_against_the_model():
    sets = validation_sets(relations(("equivalent", "A", "B")), seed=0)
    assert score_sets(on_a_circle(A=0, B=0, C=0, D=0), sets)["rank"].item() == 3


@seeded
@given(st.integers(0, 1000))
def test_ranks_agree_with_sorting(seed):
    rng = np.random.default_rng(seed)
    space = Space(pd.Index(list("abcdefghij")), rng.normal(size=(10, 3)))
    query, (target, *others) = rng.normal(size=3), rng.permutation(10)[:4]
    order = space.nearest(query, 10, exclude=space.courses[others]).index.tolist()
    assert space.ranks(query[None], np.array([target]), np.array([others])) == [
        order.index(space.courses[target]) + 1
    ]


@seeded
@given(
    st.lists(
        st.tuples(st.sampled_from(["equivalent", "cross_listed", "honors"]), *[st.integers(0, 30)] * 2),
        max_size=25,
    ),
    st.integers(0, 9),
)
def test_sets_are_closed_and_no_course_is_on_both_sides(rows, seed):
    sets = validation_sets(relations(*rows), seed)
    assert (sets.groupby("course").split.nunique() == 1).all()
    number = sets.set_index(["kind", "course"]).set
    assert number.index.is_unique
    assert all(
        number[kind, str(a)] == number[kind, str(b)] for kind, a, b in rows if kind != "honors" and a != b
    )


def test_a_fifth_of_the_sets_is_kept_for_the_test():
    sets = validation_sets(relations(*[("equivalent", f"a{i}", f"b{i}") for i in range(50)]), seed=0)
    assert sets.groupby("split").set.nunique().to_dict() == {"test": 10, "validation": 40}


def test_held_out_students_are_not_trained_on(guilds):
    training, sets = held_out_sets(guilds, seed=0)
    held = (
        guilds[~guilds.student.isin(training.student)]
        .groupby("student")
        .course.apply(lambda c: set(c.astype(str)))
    )
    assert len(held) == sets.set.nunique() == 120
    assert all(any(set(pair) <= courses for courses in held) for _, pair in sets.groupby("set").course)


def test_the_bootstrap_interval_matches_the_textbook_one():
    value, low, high = bootstrap([0, 1] * 200)
    assert value == 0.5
    assert np.allclose([low, high], [0.451, 0.549], atol=0.01)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([-np.inf, 0, 1, 2, 3]), min_size=1, max_size=60), st.integers(1, 70))
def test_tied_scores_go_in_column_order_whatever_their_last_bits(scores, k):
    scores = np.array([scores], float)
    expected = np.argsort(-scores, kind="stable")[:, :k].tolist()
    noise = np.random.default_rng(0).uniform(-1e-7, 1e-7, scores.shape)
    assert top(scores, k).tolist() == top(scores + noise, k, tie=1e-6).tolist() == expected


def test_an_estimate_prints_and_judges_its_whole_interval():
    gain = Estimate(0.1, -0.05, 0.25)
    assert f"{gain:+.0%}" == "+10% (-5% to +25%)" and f"{bootstrap([])}" == "n/a"
    assert [gain.verdict("above", "below", "open", bar) for bar in (-0.1, 0, 0.3)] == [
        "above",
        "open",
        "below",
    ]
