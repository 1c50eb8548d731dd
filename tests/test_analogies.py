import numpy as np
import pandas as pd
import pytest
from chapters import lift
from hypothesis import given, settings
from hypothesis import strategies as st

from courseatlas.courses.analogies import TERMS, choose_pairs, make_equations, over_pairs, solve
from courseatlas.courses.space import Space


def relations(kind, pairs, group=""):
    return pd.DataFrame(pairs, columns=["course_a", "course_b"]).assign(kind=kind, group=group)


def apart(n):
    return [(f"{i}A", f"{i}B") for i in range(n)]


@pytest.mark.parametrize(
    ("kind", "pairs", "count"),
    [
        ("sequence", [*apart(22), ("0B", "0C")], 1008),
        # Three courses at three levels of rigor give nine couples that share a course.
        (
            "rigor",
            apart(9) + [(f"x{i}{a}", f"x{i}{b}") for i in range(3) for a, b in ("12", "13", "23")],
            576,
        ),
        ("honors", apart(14), 364),
        ("online", apart(12), 264),
    ],
)
def test_the_papers_counts(kind, pairs, count):
    assert len(make_equations(choose_pairs(relations(kind, pairs)))) == count


def test_topical_equations_stay_within_their_quadruple():
    stated = relations("topical", apart(25), [str(i // 2) for i in range(23)] + ["", ""])
    assert len(make_equations(choose_pairs(stated, most=5))) == 44


def test_two_pairs_give_four_forms():
    stated = relations("honors", [("a", "b"), ("c", "d"), ("a", "b")])
    stated = pd.concat([stated, relations("prerequisite", apart(3))])
    assert list(make_equations(choose_pairs(stated))[TERMS].sum(axis=1)) == ["abcd", "cdab", "badc", "dcba"]


def test_many_pairs_are_capped_by_the_seed_and_not_by_row_order():
    stated = relations("sequence", apart(500))
    chosen = choose_pairs(stated, seed=1)
    assert len(chosen) == 40
    assert chosen.equals(choose_pairs(stated[::-1], seed=1))
    assert not chosen.equals(choose_pairs(stated, seed=2))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([0, 1]))
def test_solve_agrees_with_sorting(seed, offset):
    space = Space(pd.Index(np.ravel(apart(6))), np.random.default_rng(seed).normal(size=(12, 4)))
    equations = make_equations(choose_pairs(relations("online", apart(3))))
    unit = {course: space[course] / np.linalg.norm(space[course]) for course in space.courses}
    slow = []
    for a, b, c, d in equations[TERMS].to_numpy():
        query = unit[c] + offset * (unit[b] - unit[a])
        slow.append(sorted(set(unit) - {a, b, c}, key=lambda x, query=query: -unit[x] @ query).index(d) + 1)
    assert list(solve(space, equations, offset)) == slow


def test_the_interval_counts_pairs_and_not_equations():
    equations = make_equations(choose_pairs(relations("honors", apart(20))))
    solved = equations.c.str[:-1].astype(int) < 10  # half the pairs are always solved
    value, low, high = over_pairs(equations, solved)
    assert value == pytest.approx(0.5)
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.25 / 20), abs=0.08)


def test_the_honors_and_online_offsets_come_from_students_traits():
    offset_gains = lift(3, "offset_gains")
    planted, without = offset_gains(True, seed=1), offset_gains(False, seed=1)
    for kind in ("honors", "online"):
        assert planted[kind].low > 0.2 and without[kind].low < 0
