"""Next courses, overlap, transfer credit, the load matrix and the briefs."""

import json

import numpy as np
import pandas as pd
import pytest
from chapters import lift
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ortho_group

from courseatlas import AtlasError, uses
from courseatlas.advising import transitions
from courseatlas.advising.articulation import procrustes
from courseatlas.advising.course_load import homes, load_matrix
from courseatlas.advising.next_courses import Recommender
from courseatlas.advising.ranker import Ranker
from courseatlas.advising.substitutes import Likeness
from courseatlas.courses.counts import earlier
from courseatlas.courses.sequences import describe_courses
from courseatlas.courses.space import Space
from courseatlas.courses.text import TextIndex
from courseatlas.publishing.briefs import brief_pages

hold_out, recall, trial = (lift(9, name) for name in ("hold_out", "recall", "trial"))

NO_SETS = pd.DataFrame({"set": 0, "kind": "", "split": "", "course": [""]})[:0]


def enroll(histories):
    """Each history is like "AB C": A and B in one term, then C."""
    rows = [
        (s, t, c) for s, terms in enumerate(histories) for t, term in enumerate(terms.split()) for c in term
    ]
    return pd.DataFrame(rows, columns=["student", "term", "course"]).astype({"course": "category"})


def related(*rows):
    return pd.DataFrame(rows, columns=["kind", "course_a", "course_b"], dtype=str)


@pytest.fixture(scope="module")
def ring():
    """Everyone walks one way round a ring of courses, which cosines alone cannot tell from the other way."""
    names = "ABCDEFGHIJKLMNOPQRSTUVWXYZ" * 2
    return enroll(
        " ".join(names[start : start + 4]) for start in np.random.default_rng(0).integers(26, size=900)
    )


def test_earlier_steps_decay_and_stay_with_their_student():
    weights = earlier(np.array([0, 0, 0, 1, 1]), 0.5, 8).toarray()
    assert weights.tolist() == [[0] * 5, [1, 0, 0, 0, 0], [0.5, 1, 0, 0, 0], [0] * 5, [0, 0, 0, 1, 0]]


def test_recent_pairs_ignore_order_and_stay_with_their_student():
    pairs = transitions.recent_pairs(enroll(["A B", "B A", "C"]), np.array([1, 3, 4]))
    assert pairs.count_nonzero(axis=1).tolist() == [1, 1, 0]
    assert pairs.indices[0] == pairs.indices[1]


@pytest.mark.parametrize("calendar", [True, False])
def test_no_answer_is_trained_on(ring, calendar):
    past, histories, answers = hold_out(ring, calendar)
    assert len(answers) > 50 and set(answers.term) == {3}
    assert past.index.intersection(answers.index).empty and histories.term.max() == 2
    assert past.term.max() == 2 if calendar else not past.student.isin(answers.student).any()
    assert not hold_out(ring, calendar, split="validation")[2].student.isin(answers.student).any()


def test_one_term_leaves_nothing_to_predict():
    assert hold_out(enroll(["ABC"] * 50), calendar=True)[2].empty


def test_recall_by_hand():
    suggested = pd.DataFrame({"method": ["m", "m", "n"], "student": 0, "course": ["A", "C", "C"]})
    assert recall(suggested, enroll(["AB", "A"])).to_dict("list") == {"m": [0.5, 0], "n": [0, 0]}


def test_the_recommender_learns_direction(ring):
    past, histories, answers = hold_out(ring, calendar=False)
    model = Recommender(past, calendar=False)
    found = recall(model.suggest(histories, k=1, baselines=True), answers).mean()
    assert model.ranker and found["re-ranked blend"] > 0.95 and found["popularity"] < 0.2
    assert model.next_courses(["C", "D", "E"], k=1) == ["F"]
    assert model.next_courses(["C", "D", "Nope", "E"], k=1) == ["F"]
    with pytest.raises(AtlasError, match="at least one course"):
        model.next_courses([])


@pytest.mark.parametrize("core", [5, 3000])
def test_the_scores_of_candidates_are_those_of_the_whole_product(ring, monkeypatch, core):
    monkeypatch.setattr(transitions, "CORE", core)
    batch = transitions.Histories(transitions.Signals(ring, False), ring[:40])
    history = batch.history["slow"]
    candidates = np.random.default_rng(0).integers(history.shape[1], size=(history.shape[0], 7))
    for table in batch.signals.tables.values():
        whole = history @ (table.scale[:, None] * table.cells[np.ix_(table.place, table.place)])
        assert whole.any() and np.allclose(table.scores(history), whole, atol=1e-6)
        assert np.allclose(
            table.scores(history, candidates), np.take_along_axis(whole, candidates, 1), atol=1e-6
        )


def test_courses_outside_the_core_are_still_suggested(ring, monkeypatch):
    monkeypatch.setattr(transitions, "CORE", 5)
    model = Recommender(ring, False, examples=0)
    assert [model.next_courses([course], k=1)[0] for course in "AJR"] == list("BKS")


def test_the_ranker_finds_a_rule_that_no_weighted_sum_can():
    features = np.random.default_rng(0).normal(size=(4000, 10, 3)).astype(np.float32)
    chosen = np.eye(10, dtype=bool)[np.abs(features[..., 0]).argmax(axis=1)]
    scores = Ranker(features[:3500], chosen[:3500])(features[3500:])
    assert (scores.argmax(axis=1) == chosen[3500:].argmax(axis=1)).mean() > 0.85


def test_prerequisites_and_credit_restrictions_are_respected():
    rules = [("equivalent", "A", "B"), ("cross_listed", "B", "F")]
    rules += [("prerequisite", "A", "C"), ("prerequisite", "D", "C")]
    model = Recommender(enroll(["AD C", "BE F"] * 20), True, related(*rules))
    assert set(model.next_courses(["A"])) == {"D", "E"}
    assert set(model.next_courses(["E"])) == {"A", "B", "D", "F"}
    assert set(model.next_courses([["F", "D"]])) == {"C", "E"}


@pytest.fixture
def college():
    """A and B are substitutes. C has A's vector exactly, but it is taken with A."""
    rows = enroll(["A C", "B D"] * 20)
    courses = describe_courses(rows, None, 10).assign(department=["Art", "Biology", "<script>$x", "Art"])
    return rows, courses, Space(courses.index, np.float32([[1, 0], [1, 0.2], [1, 0], [0, 1]]))


def test_overlap_prefers_a_substitute_to_a_companion(college):
    rows, courses, space = college
    likeness = Likeness(space, rows, courses, None)
    sets = pd.DataFrame({"set": 0, "kind": "equivalent", "split": "validation", "course": ["A", "B"]})
    assert likeness.methods == ["vectors alone", "behavior"]
    assert likeness.ranks(sets, (1, 0, 0)).tolist() == [2, 2]
    assert likeness.ranks(sets, (1, 0, -1)).tolist() == [1, 2]  # for B, C ties with A

    def listed(sets=NO_SETS, relations=None):
        found = likeness.overlaps((1, 0, -1.5), sets, related() if relations is None else relations, k=2)
        return set(found.course_a + found.course_b)

    assert listed() == {"AB", "BC"}
    assert listed(sets=sets) == listed(relations=related(("honors", "B", "A"))) == {"BC"}


def test_someone_who_failed_one_course_may_take_its_substitute(college):
    rows, courses, space = college
    likeness = Likeness(space, rows.assign(failed=rows.course == "A"), courses, None)
    assert likeness.substitutes("A", (1, 0, -3), k=1).to_dict() == pytest.approx({"C": 1})
    found = Likeness(space, rows, courses, None).substitutes("A", (1, 0, -3), k=9)
    assert found.to_dict() == pytest.approx({"B": 1 / 1.04**0.5, "D": 0, "C": -2}, abs=1e-5)
    assert found.index.tolist() == ["B", "D", "C"]


def overlaps_among(departments, sets=NO_SETS, titles=None):
    """Three courses with one vector and no common students."""
    rows = enroll(["A", "B", "C"] * 10)
    courses = describe_courses(rows, None, 10).assign(department=departments, title=titles or list("ABC"))
    likeness = Likeness(Space(courses.index, np.ones((3, 2), np.float32)), rows, courses, "english")
    found = likeness.overlaps((1, 0, -3), sets, related())
    assert found.score.tolist() == pytest.approx([1] * len(found))
    return list(found.course_a + found.course_b)


def test_what_counts_as_one_overlap():
    twins = pd.DataFrame({"set": 0, "kind": "cross_listed", "split": "test", "course": ["B", "C"]})
    assert overlaps_among(["Art", "Biology", "Chemistry"]) == ["AB", "AC", "BC"]
    assert overlaps_among(["Art", "", "Chemistry"]) == ["AC"]
    assert overlaps_among(["Art", "Biology", "Chemistry"], twins) == ["AB"]
    assert overlaps_among(["Art", "Biology", "Chemistry"], titles=["Color", "Cells", "Cell chemistry"]) == [
        "BC"
    ]


def test_few_sets_do_not_choose_the_weights(college):
    rows, courses, space = college
    companions = pd.DataFrame([(n, course) for n in range(15) for course in "AC"], columns=["set", "course"])
    likeness = Likeness(space, rows, courses, None)
    assert likeness.choose(companions)["behavior"] == (1, 0, 0)
    assert likeness.choose(companions[2:])["behavior"] == (1, 0, -3)


def test_planted_substitutes_share_no_student(guilds):
    rows, sets = lift(9, "plant")(guilds.drop_duplicates(["student", "course"]), seed=0)
    assert sets.groupby("set").size().tolist() == [2] * 8
    assert rows.merge(sets).groupby(["set", "student"]).size().max() == 1


def test_a_stated_equivalence_is_not_read_as_text(college):
    note = "Credit is not given for both ART 1 and BIO H2."
    texts = [f"Oil painting. {note}", f"Cell division. {note}", "Painting in oils.", ""]
    vectors = TextIndex(college[1].assign(description=texts)).vectors
    alike = (vectors @ vectors.T).toarray()
    assert alike[0, 1] == 0 and alike[0, 2] > 0.5
    assert not TextIndex(college[1]).has_words.any()


def test_procrustes_finds_a_quarter_turn():
    assert np.allclose([3, 1] @ procrustes(np.eye(2), np.array([[0, 1], [-1, 0]])), [-1, 3])


def test_too_few_pairs_give_a_turn_that_does_not_rest_on_rounding():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 5, 20))
    assert np.allclose(procrustes(a, b), procrustes(a + 1e-7 * noise, b), atol=1e-4)


def twins(noise):
    """A space, and a noisy copy in more dimensions, turned and in another order."""
    rng, names = np.random.default_rng(0), pd.Index([f"{i:03}" for i in range(300)], name="course")
    vectors, order = rng.normal(size=(300, 12)), rng.permutation(300)
    turned = vectors @ ortho_group.rvs(16, random_state=0)[:12] + rng.normal(0, noise, (300, 16))
    return Space(names, vectors), Space(names[order], turned[order])


def test_axes_that_are_one_institutions_own_do_not_spoil_transfer():
    rng = np.random.default_rng(1)
    wide = (Space(s.courses, np.hstack([s.vectors, rng.normal(0, 0.25, (300, 240))])) for s in twins(0.1))
    assert trial(*wide, share=0.1).refined.mean() > 0.9


def test_refining_beats_procrustes_and_wrong_pairs_fail():
    found = trial(*twins(0.6), share=0.05).mean()
    assert found["wrong pairs given"] < 0.1 < found["Procrustes"] < found["refined"] - 0.1


@pytest.fixture
def shared_runs(tmp_path):
    """Two runs as another institution would hand them over, without private/."""
    for name, space in zip("ab", twins(0.1), strict=True):
        (tmp_path / name).mkdir()
        (tmp_path / name / "summary.json").write_text("{}")
        np.savetxt(tmp_path / name / "vectors.tsv", space.vectors, delimiter="\t")
        space.courses.to_frame().assign(title=name).to_csv(
            tmp_path / name / "metadata.tsv", sep="\t", index=False
        )
    return tmp_path / "a", tmp_path / "b", tmp_path / "known.csv"


def test_articulate_reads_a_spreadsheets_csv_and_reports_unknown_courses(shared_runs, caplog):
    lines = ["Course A;Course B", *(f"{i:03};{i:03}" for i in range(30)), "030;GONE 1"]
    shared_runs[2].write_text("\r\n".join(lines), encoding="utf-8-sig")
    ranked = uses.articulate(*shared_runs, k=2)
    first = ranked[ranked["rank"] == 1]
    assert len(ranked) == 2 * 269 and (first.course_a == first.course_b).all()
    assert set(ranked.title_b) == {"b"} and "'GONE 1' is not in run B" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "no file"),
        ("ours,theirs\n001,001\n", "no column 'course_a'"),
        ("course_a,course_b\n", "0 of the 0 pairs"),
        ("course_a,course_b\n1,001\n", "course_a '1' is not in run A"),
        ("course_a,course_b\n001,\n", "line 2: course_b is blank"),
    ],
)
def test_articulate_names_what_is_wrong(shared_runs, text, message):
    if text:
        shared_runs[2].write_text(text)
    with pytest.raises(AtlasError, match=message):
        uses.articulate(*shared_runs)


def load_of(cells, courses_each=1):
    """The published matrix for a table of students by major (rows) and department (columns)."""
    places = [(f"m{m}", f"d{d}", i) for (m, d), n in np.ndenumerate(cells) for i in range(n)]
    rows = [(f"{m} {i}", m, f"{d}-{c}") for m, d, i in places for c in range(courses_each)]
    rows = pd.DataFrame(rows, columns=["student", "major", "course"]).astype({"course": "category"})
    return load_matrix(rows, rows.course.cat.categories.to_series().str[:2], 10)


def test_people_are_counted_for_suppression_and_not_their_enrollments():
    assert load_of([[3], [27], [70]], courses_each=5).to_numpy().tolist() == [["m2", "d0", 350]]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.integers(0, 25), min_size=3, max_size=3), min_size=2, max_size=5).filter(np.any))
def test_no_small_group_follows_from_a_departments_total(cells):
    load, cells = load_of(cells), np.array(cells)
    assert (load.enrollments >= 10).all()
    for d, column in enumerate(cells.T):
        shown = load[load.department == f"d{d}"]
        assert shown.enrollments.tolist() == [column[int(major[1:])] for major in shown.major]
        assert shown.empty or not 0 < column.sum() - shown.enrollments.sum() < 10
        assert len(shown) >= (column >= 10).sum() - 1


def test_a_majors_home_is_its_namesake_before_its_busiest_department(college):
    cells = [("ART", "Biology", 90), ("Nursing", "Biology", 50), ("ART", "Art", 20), ("Nursing", "Art", 10)]
    load = pd.DataFrame(cells, columns=["major", "department", "enrollments"])
    assert homes(load, college[1]).to_dict() == {"ART": "Art", "Nursing": "Biology"}


@pytest.mark.parametrize("simulated", [True, False])
def test_briefs_keep_text_as_text_and_hide_small_groups(college, simulated):
    rows, courses, space = college
    courses["title"] = "<script>alert(1)</script>"
    rows["major"] = np.select([rows.student < 3, rows.student < 16], ["Rare", "Cover"], "<script>")
    load = load_matrix(rows, courses.department, 10)
    overlaps = Likeness(space, rows, courses, None).overlaps((1, 0, 0), NO_SETS, related())
    points = pd.DataFrame(space.vectors, courses.index, ["x", "y"])
    briefs = brief_pages({"name": "<script>", "simulated": simulated}, courses, space, points, load, overlaps)
    assert briefs.file.tolist() == ["1-script-x.html", "2-art.html", "3-biology.html", "index.html"]
    for page in briefs.html:
        assert "<script" not in page and "Rare" not in page and "Cover" not in page and "http" not in page
        assert ("Simulated data" in page) == simulated
    assert "<td>&lt;script&gt;<td>24" in briefs.html[1]


def test_every_use_works_on_a_finished_run(campus_run):
    results = json.loads((campus_run / "summary.json").read_text())["results"]
    assert 0.45 < results["next_course_recall"]["value"] < 0.65 and results["next_course_gain"]["low"] > 0
    assert results["overlap_recall"]["value"] > 0.6 and results["transfer_recall"]["value"] > 0.7
    assert "ACCT 2B" in uses.recommender(campus_run).next_courses([["ACCT 2A", "ECON 1"]])
    overlaps = uses.overlaps(campus_run)
    assert len(overlaps) > 100 and (overlaps.department_a != overlaps.department_b).all()
    assert {"Hydraulics", "Transport Processes I"} in list(
        map(set, zip(overlaps.title_a, overlaps.title_b, strict=True))
    )
    substitutes = uses.substitutes(campus_run, "MATH 1A", k=5)
    assert len(substitutes) == 5 and substitutes.is_monotonic_decreasing
    assert "MATH H1A" in substitutes and "MATH 1B" not in substitutes
    with pytest.raises(AtlasError, match="Did you mean 'MATH 1A'"):
        uses.substitutes(campus_run, "MATH1A")
    assert uses.course_load(campus_run).enrollments.min() >= 10
    assert "Who takes its courses" in uses.brief(campus_run, "Economics")
    with pytest.raises(AtlasError, match="no department 'Alchemy'"):
        uses.brief(campus_run, "Alchemy")
