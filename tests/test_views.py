"""Views, their blends, and chapter 02's choice among blends."""

import numpy as np
import pandas as pd
import pytest
from chapters import lift
from scipy import sparse

from courseatlas.courses.space import Space, unit
from courseatlas.courses.views import BELONGS_WITH, blend, by_attribute, learn_views

choose, known, matched_gain, same_subject = (
    lift(2, name) for name in ("choose", "known", "matched_gain", "same_subject")
)


def cosines(space):
    return space.unit @ space.unit.T


def test_only_the_views_that_the_data_allows(guilds):
    assert list(learn_views(guilds)) == ["skip-gram", "students", "order", "stage"]
    useless = guilds.assign(term=0, major="Art", instructor=guilds.course.cat.codes)
    assert list(learn_views(useless)) == ["skip-gram", "students", "order"]
    assert list(learn_views(useless.assign(major="", instructor=-1))) == ["skip-gram", "students", "order"]


def test_majors_and_instructors_join_their_courses(guilds):
    last_digit = guilds.course.cat.codes % 10
    rows = guilds.assign(
        major=(guilds.student % 4).astype(str), instructor=last_digit.where(last_digit < 9, -1)
    )
    views = learn_views(rows)
    assert set(views["majors"].nearest("A0", 9).index.str[0]) == {"A"}
    assert set(views["instructors"].nearest("A0", 3).index) == {"B0", "C0", "D0"}
    assert not views["instructors"]["A9"].any()


def test_order_tells_before_from_after():
    """A and B come before X, and C comes after it. To skip-gram, all three keep the same company."""
    paths = ["AX", "BX", "XC", "DY"] * 20
    rows = [(student, term, course) for student, path in enumerate(paths) for term, course in enumerate(path)]
    views = learn_views(
        pd.DataFrame(rows, columns=["student", "term", "course"]).astype({"course": "category"})
    )
    assert views["skip-gram"].nearest("A")["C"] > 0.95
    assert views["order"].nearest("A")["B"] > 0.95 and views["order"].nearest("A")["C"] < 0.1


def test_a_wide_attribute_keeps_its_cosines():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 9, (4, 200)).repeat(5, axis=0).astype(np.float32)
    narrow, roots = by_attribute(sparse.csr_array(counts), 8, 1), unit(np.sqrt(counts))
    assert narrow.shape == (20, 8)
    np.testing.assert_allclose(narrow @ narrow.T, roots @ roots.T, atol=1e-3)


def test_a_blends_cosine_is_the_weighted_mean():
    rng, names = np.random.default_rng(0), pd.Index(list("ABCDEF"))
    views = {name: Space(names, unit(rng.normal(size=(6, 3)))) for name in ("one", "other", "unused")}
    mixed = blend(views, {"one": 3, "other": 1, "absent": 5})
    np.testing.assert_allclose(
        cosines(mixed), (3 * cosines(views["one"]) + cosines(views["other"])) / 4, atol=1e-5
    )


def test_the_default_finds_structure_and_survives_a_course_without_rows(guilds):
    space = blend(learn_views(guilds[guilds.course != "D9"]), BELONGS_WITH)
    assert np.isfinite(space.vectors).all()
    assert set(space.nearest("A0", 9).index.str[0]) == {"A"}


def marks(**gains):
    """A hundred noisy marks from each of two judges, with each challenger's true gain for each."""
    rng, index = np.random.default_rng(0), pd.MultiIndex.from_product([["students", "twins"], range(100)])
    noise = np.tile([-0.1, 0.1], 100)
    default = pd.Series(rng.random(200), index.set_names(["judge", "number"]))
    return pd.DataFrame(
        {"default": default} | {n: default + np.repeat(g, 100) + noise for n, g in gains.items()}
    )


def test_a_challenger_needs_one_clear_gain_and_no_clear_loss():
    assert choose(marks(lucky=(0.01, 0.01), lopsided=(-0.05, 0.5))) == "default"
    assert choose(marks(good=(0, 0.05), better=(0.05, 0.05), lopsided=(-0.05, 0.5))) == "better"
    assert choose(marks(good=(0, 0.05))[:0]) == "default"


def test_hidden_sets_and_thin_judges_take_no_part():
    table = marks().rename({"students": "subjects"})
    assert known(table, pd.Series(range(50))).groupby("judge").size().to_dict() == {
        "subjects": 100,
        "twins": 50,
    }
    assert set(known(table, pd.Series(range(90))).index.get_level_values("judge")) == {"subjects"}


def test_the_subject_judge_reads_only_its_own_courses():
    vectors = np.repeat(np.eye(2), 8, axis=0)
    space = Space(pd.Index(range(16)).astype(str), vectors)
    subjects = pd.Series(list("aaaabbbb"), ["4", "5", "6", "7", "12", "13", "14", "15"])
    assert same_subject(space, subjects).tolist() == [1] * 8


def test_a_matched_gain_that_rests_on_one_recipe_is_undecided():
    nothing, much = pd.Series(np.zeros(500)), pd.Series(np.full(500, 0.3))
    gain = matched_gain([much, nothing, nothing], [nothing] * 3)
    assert gain.value == pytest.approx(0.1) and gain.low == 0
    assert matched_gain([much] * 3, [nothing] * 3).low == pytest.approx(0.3)
