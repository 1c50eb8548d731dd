"""Chapter 11: attempts, gateways, pairs, paths, prerequisites and change; and maps that hold still."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from chapters import lift
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from courseatlas import uses
from courseatlas.courses.layout import among_neighbors, lay_out
from courseatlas.courses.sequences import full_terms
from courseatlas.courses.views import BELONGS_WITH, blend, learn_views
from courseatlas.inputs.grades import attempts, results
from courseatlas.inputs.settings import Settings
from courseatlas.inputs.simulator import CLASH, ORDER
from courseatlas.results import Run

factors, marks_of = lift(11, "factors"), lift(11, "marks_of")


def configured(**given):
    return Settings.model_validate({"enrollments": "rows.csv", "privacy_threshold": 1, **given})


def table(columns, *lines):
    return pd.DataFrame([line.split(",") for line in lines], columns=columns.split()).astype("category")


@pytest.mark.parametrize(
    ("failing", "grades"),
    [
        (None, {"passed": "A a- B+ D E P CR", "failed": "F NP ABS", "withdrew": "W W* Q", "pending": "I IP"}),
        (None, {"passed": "A D", "failed": "E"}),
        (None, {"unknown": "4 0 gut", "failed": "F"}),
        (["F", "D", "W"], {"passed": "C- gut E", "failed": "D D+ d- F", "withdrew": "W"}),
        (["F", "D-"], {"passed": "D D+", "failed": "D- F"}),
        (["F", "I"], {"failed": "I", "pending": "IP"}),
        ({"below": 50}, {"passed": "50 72,5 P", "failed": "49.9 0 F", "unknown": "gut"}),
    ],
)
def test_how_grades_are_read(failing, grades):
    expected = {grade: result for result, listed in grades.items() for grade in listed.split()}
    rows = pd.DataFrame({"grade": list(expected)}, dtype="category")
    found = results(rows, configured(**({"failing": failing} if failing else {})))
    assert dict(zip(expected, found, strict=True)) == expected


@pytest.mark.parametrize("step", [1, -1])
def test_withdrawals_are_attempts_and_early_drops_are_not(step):
    lines = [
        "graded,1,X,lecture,enrolled,W",
        "graded,1,X,lab,enrolled,",
        "status,1,X,lecture,Withdrawn,",
        "both,1,X,lecture,dropped,W",
        "early,1,X,lecture,dropped,",
        "marked early,1,X,lecture,enrolled,DR",
        "waiting,1,X,lecture,WL,",
        "switched,1,X,lecture,enrolled,W",
        "switched,1,X,lecture,enrolled,B",
        "resat,1,X,lecture,enrolled,A",
        "resat,1,X,lecture,enrolled,F",
        "again,1,X,lecture,enrolled,F",
        "again,1,X,lab,enrolled,A",
        "again,2,X,lecture,enrolled,C",
    ]
    rows = table("student term course kind status grade", *lines[::step])
    found = attempts(rows, None, configured(rules={"min_students": 1}))
    assert found.groupby("student").result.agg(" ".join).to_dict() == {
        **dict.fromkeys(["graded", "status", "both"], "withdrew"),
        **{"switched": "passed", "resat": "failed", "again": "failed passed"},
    }
    assert list(found.student[found.resat]) == ["resat"]


@pytest.mark.parametrize("grades", ["A B+ B F", "90 70 60 20", "1,0 2,3 3,0 5,0"])
def test_marks_rise_with_merit_on_any_scale(grades):
    missed = pd.Series([False, False, False, True, True])
    marks = marks_of(pd.Series([*grades.split(), ""], dtype="category"), missed)
    assert (np.diff(marks[:4]) < 0).all() and marks[4] == pytest.approx(marks[3])


def test_a_small_summer_or_a_trickle_is_no_full_term():
    sizes = [900, 800, 100, 1000, 900, 120, 3, 2, 1, 2]
    assert list(full_terms(pd.DataFrame({"term": np.repeat(range(10), sizes)}))) == [0, 1, 3, 4]


def test_what_follows_a_failure_is_judged_only_when_there_was_time():
    tries = {0: "X0 X1", 1: "X0", 2: "X0 Y2", 3: "X1", 4: "X2", 5: "Y1 Z2"}
    rows = [(student, each[0], int(each[1])) for student, own in tries.items() for each in own.split()]
    every = pd.DataFrame(rows, columns=["student", "course", "term"]).assign(resat=False)
    found = lift(11, "aftermath")(every.drop_duplicates(["student", "course"]), every)
    assert found[["student", "retaken", "gone"]].to_numpy().tolist() == [[0, 1, 0], [1, 0, 1], [2, 0, 0]]


def test_the_prior_is_recovered_and_its_intervals_cover():
    rng = np.random.default_rng(0)
    truth, students = rng.beta(3, 17, 800), rng.integers(20, 300, 800)
    counts = pd.DataFrame({"students": students, "missed": rng.binomial(students, truth)})
    prior = lift(11, "usual")(counts)
    rates = lift(11, "shrink")(counts, *prior)
    assert prior == pytest.approx([3, 17], rel=0.2)
    assert 0.92 < ((rates.low < truth) & (truth < rates.high)).mean() < 0.98


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 30), st.integers(1, 30), st.integers(-12, 12))
def test_no_small_count_follows_from_a_rate_and_a_total(missed, passed, other):
    counts = pd.DataFrame({"students": [missed + passed], "missed": [missed]})
    size = (counts.students + other).clip(lower=10)
    shown = lift(11, "safe_rates", "shrink")(counts, size, np.array([2, 18]), 10)
    for row in shown.itertuples():
        assert not 0 < abs(row.students - size[0]) < 10
        worked_out = row.rate * (row.students + 20) - 2
        assert np.isnan(row.rate) or min(missed, passed, worked_out, row.students - worked_out) > 9.99


@pytest.mark.parametrize(
    ("retaken", "gone", "rest", "shown"),
    [(20, 15, 15, 2), (20, 15, 0, 2), (20, 15, 3, 1), (20, 3, 15, 1), (20, 3, 3, 0)],
)
def test_no_small_count_follows_from_the_shares_retaken_and_gone(retaken, gone, rest, shown):
    fate = np.repeat(["retaken", "gone", "rest"], [retaken, gone, rest])
    rows = pd.DataFrame({"course": "X", "retaken": fate == "retaken", "gone": fate == "gone"})
    assert lift(11, "safe_shares")(rows, 10).count().sum() == shown


def test_a_course_of_weak_students_has_no_excess_and_a_hard_one_has():
    rng = np.random.default_rng(0)
    ability = np.sort(rng.normal(size=3000))
    takers = {f"any {n}": np.arange(3000) for n in range(8)}
    takers |= {"remedial": np.arange(600), "hard": np.arange(0, 3000, 5)}
    rows = pd.concat(pd.DataFrame({"student": who, "course": name}) for name, who in takers.items())
    mark = ability[rows.student] + rng.normal(0, 0.7, len(rows)) - 1.2 * (rows.course == "hard")
    found = lift(11, "excess")(rows.assign(mark=mark, missed=mark < -1.5).reset_index(drop=True)).excess
    assert abs(found["remedial"]) < 0.06 and found["hard"] > 0.2


@pytest.mark.parametrize("spread", [0.5, 3])
def test_the_error_is_the_larger_of_students_and_welchs(spread):
    rng, sums = np.random.default_rng(0), lift(11, "sums")
    x, y = rng.normal(0.5, spread, 40), rng.normal(0, 1, 400)
    groups = [sums(pd.Series(each), pd.Series("pair", range(len(each)))) for each in (x, y)]
    t = min(abs(stats.ttest_ind(x, y, equal_var=pooled).statistic) for pooled in (True, False))
    assert lift(11, "t_tests")(*groups, 30).p.item() == pytest.approx(2 * stats.t.sf(t, 39))


def test_the_campus_yields_its_planted_pair_and_order_and_shuffled_marks_nothing(campus_run):
    found = pd.read_csv(campus_run / "tables" / "associations.csv").set_index(["kind", "a", "b"]).difference
    assert found["together", *CLASH] < -0.3 and found["b after a", *ORDER] > 0.15 and len(found) <= 3
    assert Run(campus_run).summary["results"]["associations_shuffled"]["value"] == 0


def test_the_campus_has_its_tables_and_its_briefs_their_gateways(campus_run):
    gateways, blocks = (
        pd.read_csv(campus_run / f"tables/{name}.csv") for name in ("gateways", "prerequisites")
    )
    assert list(gateways.columns[:5]) == ["course", "students", "rate", "low", "high"]
    assert list(blocks.columns[:3]) == ["course", "blocking", "delay"] and len(blocks) == 600
    assert gateways.excess[gateways.rate.isna()].isna().all() and gateways.rate.count() > 100
    top = gateways.iloc[0]
    assert f"{top.rate:.0%} ({top.low:.0%} to {top.high:.0%})" in uses.brief(campus_run, top.department)


@pytest.mark.parametrize(
    ("arrows", "delay", "blocking"),
    [
        ("AC BC DC CE DF", [3, 3, 3, 3, 3, 2, 1, 1], [2, 2, 1, 3, 0, 0, 0, 0]),
        ("AB AC BD CD CE DF DG GF", [5, 5, 5, 5, 3, 5, 5], [6, 3, 4, 2, 0, 0, 1]),
    ],
)
def test_the_factors_are_those_published_with_curricular_analytics(arrows, delay, blocking):
    """The two worked curricula of the CurricularAnalytics.jl toolbox, by Heileman and others."""
    graph = nx.DiGraph(arrows.split())
    graph.add_nodes_from("ABCDEFGH"[: len(delay)])
    found = factors(graph).sort_index()
    assert (found.delay.tolist(), found.blocking.tolist()) == (delay, blocking)


def test_a_cycle_is_reported_and_counts_once():
    found = factors(nx.DiGraph(["AB", "BC", "CB", "CD"])).sort_index()
    assert found.to_dict("list") == {"blocking": [3, 2, 2, 0], "delay": [4] * 4, "in_cycle": [0, 1, 1, 0]}


def test_own_terms_skip_gaps_and_those_who_may_have_started_earlier():
    rows = pd.DataFrame({"student": [0, 0, 1, 1], "term": [0, 1, 2, 5], "course": list("ABAB")})
    assert lift(11, "own_terms")(rows)[["student", "number"]].to_numpy().tolist() == [[1, 1], [1, 2]]


def test_a_kept_order_is_shown_without_counting_the_few():
    share = lift(11, "rough_share")
    assert [share(hits, 100, 10) for hits in (3, 52, 97, 100)] == ["under 10%", "50%", "over 90%", "over 90%"]


def test_courses_that_swap_their_students_have_changed_and_few_others(campus_run):
    rows, swap = Run(campus_run).load(1, "enrollments"), {"CS 61A": "HIST 7A", "HIST 7A": "CS 61A"}
    later = rows.term >= 8
    course = rows.course.mask(later, rows.course.astype(str).replace(swap))
    found = lift(11, "changed")(lift(11, "moves", "four_spaces")(rows.assign(course=course), later, 0, 10))
    assert set(found.across.nlargest(2).index) == set(swap) and 2 <= found.changed.sum() <= 5


def test_the_map_holds_still_when_rows_are_dropped(campus_run):
    rows = Run(campus_run).load(1, "enrollments")
    fewer = rows.sample(frac=0.97, random_state=0).sort_index()
    before, after = (lay_out(blend(learn_views(each), BELONGS_WITH)) for each in (rows, fewer))
    assert before.corrwith(after).min() > 0.95


def test_a_newcomer_lands_on_one_island_and_not_between_two():
    points = np.array([[0, 0], [1, 0], [100, 0]])
    spot = among_neighbors(points, np.array([[2, 0, 1]]), np.array([[0.5, 0.4, 0.4]]))
    assert spot[0] == pytest.approx([0.5, 0])
