import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from courseatlas.inputs.cleaning import Rules, clean
from courseatlas.inputs.relations import Derivation, derive_relations
from courseatlas.inputs.simulated_log import simulate_log
from courseatlas.inputs.simulator import Curriculum, Pools, campus_catalog, enlarge, simulate

CATALOG, RELATIONS = campus_catalog()


@pytest.fixture(scope="module")
def rows():
    return simulate(CATALOG, RELATIONS, students=4_500)


@pytest.fixture(scope="module")
def log():
    return simulate_log(learners=300)


def pairs(kind):
    return RELATIONS.loc[RELATIONS.kind == kind, ["course_a", "course_b"]].to_numpy()


def stand_ins():
    """Each course's set of courses that give the same credit."""
    sets = {course: {course} for course in CATALOG.index}
    for a, b in [*pairs("cross_listed"), *pairs("equivalent")]:
        sets |= dict.fromkeys(sets[a] | sets[b], sets[a] | sets[b])
    return sets


def test_the_catalog_is_whole():
    assert CATALOG.index.is_unique and len(CATALOG) == 600
    assert CATALOG.subject.nunique() >= 35 and (CATALOG != "").all(axis=None)
    assert {*RELATIONS.course_a, *RELATIONS.course_b} <= {*CATALOG.index}
    assert RELATIONS.kind.nunique() == 8 and RELATIONS.kind.value_counts().min() >= 12
    assert (RELATIONS[RELATIONS.kind == "topical"].groupby("group").size() == 2).all()


def test_pools_draw_in_proportion():
    pools = Pools(sparse.csr_array([[1.0, 0, 3], [0, 0, 0], [0, 2, 0]]))
    drawn = pools.draw(np.repeat([0, 1, 2, -1], 2_000), np.random.default_rng(0)).reshape(4, -1)
    assert [set(row) for row in drawn] == [{0, 2}, {-1}, {1}, {-1}]
    assert (drawn[0] == 2).mean() == pytest.approx(0.75, abs=0.03)


def test_students_keep_to_prerequisites_and_credit_restrictions(rows):
    sets, needs = stand_ins(), {course: [] for course in CATALOG.index}
    for before, after in pairs("prerequisite"):
        needs[after].append(before)
    lectures = rows[(rows.kind == "lecture") & ~rows.course.str.endswith(" 190")]
    # Leave out students with a past that the records do not show.
    unseen = rows.student[(rows.course == "TRANSFER") | rows.term.isin(["Fall 2016", "Spring 2017"])]
    lectures = lectures[~lectures.student.isin(unseen)].assign(term=lectures.term.cat.codes)
    passed, checked = {}, 0
    for row in lectures.itertuples():
        record = passed.setdefault(row.student, {})
        assert not sets[row.course] & record.keys()
        for before in needs[row.course]:
            assert any(record.get(course, 99) < row.term for course in sets[before])
            checked += 1
        if row.grade in ("A", "B", "C", "D"):
            record[row.course] = row.term
    assert checked > 10_000


def test_majors_take_their_own_subject(rows):
    upper = rows[rows.course.isin(CATALOG.index[CATALOG.level == "upper"])]
    assert 0.3 < (CATALOG.subject[upper.course].to_numpy() == upper.major.to_numpy()).mean() < 0.8


def test_the_default_rules_have_a_mess_to_clean(rows):
    kept, lost = clean(rows, CATALOG, Rules())
    idle = [
        "outside the term range",
        "special topics split by instructor",
        "students with implausibly many courses",
    ]
    assert (lost.drop(idle) > 0).all()
    assert kept.course.str.endswith("#2").any()
    assert rows.student.nunique() == 4_500


def test_the_seed_decides_students_and_requirements():
    first, again, other = (simulate(CATALOG, RELATIONS, 50, seed) for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)
    one, two = (Curriculum(CATALOG, RELATIONS, np.random.default_rng(seed)).plan for seed in (1, 2))
    assert (one != two).mean() > 0.5


def test_a_catalog_of_bare_ids_is_enough():
    catalog = pd.DataFrame(index=[f"{number:03}" for number in range(60)])
    rows = simulate(catalog, RELATIONS.head(0), 200)
    assert set(rows.course) == {*catalog.index, "TRANSFER"}


def test_circular_prerequisites_close_only_their_own_courses():
    catalog = pd.DataFrame(index=list("ABCDEF"))
    circle = pd.DataFrame({"kind": "prerequisite", "course_a": ["A", "B"], "course_b": ["B", "A"]})
    assert set(simulate(catalog, circle, 100).course) - {"TRANSFER"} == set("CDEF")


def test_an_enlarged_catalog_has_separate_copies():
    catalog, relations = enlarge(CATALOG, RELATIONS, 1_500)
    assert len(catalog) == 1_500 and catalog.index.is_unique
    assert {*relations.course_a, *relations.course_b} <= {*catalog.index}
    assert (relations[relations.kind == "topical"].groupby("group").size() == 2).all()
    stated = derive_relations(catalog, Derivation()).query("kind == 'prerequisite'")
    listed = relations.query("kind == 'prerequisite'")
    assert set(stated.course_a + stated.course_b) == set(listed.course_a + listed.course_b)


def test_one_offering_loses_its_quiz_log(log):
    last = log["events"].groupby(["resource", "offering"]).day.max()
    assert last["quiz"].to_dict() == {
        "fall-2022": 90,
        "spring-2023": 90,
        "fall-2023": 90,
        "spring-2024": 16,
        "fall-2024": 41,
    }
    assert last["lecture", "spring-2024"] == 90


def test_the_running_offering_shows_nothing_of_its_future(log):
    roster, work = (log[name].query("offering == 'fall-2024'") for name in ("outcomes", "submissions"))
    assert (roster.outcome == "").all() and roster.grade.isna().all()
    assert max(roster.left.max(), work.day.max(), work.returned.max()) < 42
    assert work.mark.isna().any() and work.mark.isna().equals(work.returned.isna())


def test_learners_act_only_while_enrolled(log):
    for name in ("events", "submissions"):
        acts = log[name].merge(log["outcomes"], on=["offering", "learner"], validate="many_to_one")
        assert len(acts) == len(log[name])
        assert acts.day.between(acts.joined, acts.left.fillna(999)).all()
    assert not log["outcomes"].learner.isin(log["events"].learner).all()


def test_activity_is_a_noisy_guide_to_grades(log):
    roster = log["outcomes"].query("outcome != ''").set_index("learner")
    days = (
        log["events"].query("day < 28").groupby("learner").day.nunique().reindex(roster.index, fill_value=0)
    )
    assert 0.3 < days.corr(roster.grade.astype(float)) < 0.8
    assert set(roster.outcome) == {"Distinction", "Pass", "Fail", "Withdrawn"} and roster.grade.min() == 0
    offerings = log["offerings"]
    assert (offerings.start > offerings.end.shift()).iloc[1:].all()
