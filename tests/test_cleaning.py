import pandas as pd
import pytest

from courseatlas import AtlasError
from courseatlas.courses.sequences import collapse, describe_courses, numbered, sequences
from courseatlas.inputs import cleaning
from courseatlas.inputs.cleaning import Rules, apply_rules, clean, failures
from courseatlas.inputs.settings import Settings


def rows_of(text, columns="student term course"):
    rows = [line.strip().split(",") for line in text.split(";")]
    return pd.DataFrame(rows, columns=columns.split()).astype("category")


def kept(rows, catalog=None, **rules):
    left = apply_rules(rows, catalog, Rules(**{"min_students": 1} | rules))[0]
    return " ".join(left.student.astype(str) + ":" + left.course.astype(str))


def test_each_lost_row_is_counted_under_one_rule():
    rows = rows_of(
        "a,1,X,LEC,E,A; a,1,X,LAB,E,; a,2,X,LEC,E,B; a,2,Y,LEC,Dropped,; a,2,Z,IND,E,A; a,1,MATH 1XX,LEC,E,A;"
        "a,1,V,LEC,E,TR; b,1,X,LEC,E,A; b,1,W,LEC,E,A; b,3,X,LEC,E,A; c,1,X,LEC,E,A; c,1,Y,LEC,E,A; c,1,W,LEC,E,A",
        "student term course kind status grade",
    )
    left, losses = apply_rules(rows, None, Rules(min_students=2, max_courses=2, last_term="2"))
    assert losses.tolist() == [1, 1, 2, 1, 1, 0, 1, 3, 1]
    assert left[["student", "term", "course"]].to_numpy().tolist() == [["a", "1", "X"], ["b", "1", "X"]]


def test_thresholds_count_students_and_not_rows():
    rows = rows_of("a,1,X; a,2,X; a,1,Y; b,1,Y")
    assert kept(rows, repeats="all") == "a:X a:Y a:X b:Y"
    assert kept(rows, repeats="all", min_students=2) == "a:Y b:Y"


def test_special_topics_follow_the_lecturer_and_hide_their_id():
    rows = rows_of(
        "a,1,T,p9,lab; a,1,T,p2,lecture; b,1,T,p2,lecture; b,2,T,p1,lecture",
        "student term course instructor kind",
    )
    catalog = pd.DataFrame({"title": ["SPECIAL TOPICS in Things"]}, ["T"])
    assert kept(rows, catalog) == "a:T #1 b:T #1 b:T #2"
    assert kept(rows, catalog, special_topics="") == "a:T b:T"


def test_aliases_follow_a_chain_and_refuse_a_circle():
    rows = rows_of("a,1,X; b,1,Y; c,1,Z")
    assert kept(rows, aliases={"X": "Y", "Y": "Z"}, min_students=3) == "a:Z b:Z c:Z"
    with pytest.raises(ValueError, match="circle"):
        kept(rows, aliases={"X": "Y", "Y": "X"})


def test_an_unknown_term_is_named():
    with pytest.raises(AtlasError, match="no term is called '9'"):
        kept(rows_of("a,1,X"), first_term="9")


def test_too_few_or_too_many_courses_are_refused(guilds, monkeypatch):
    rows = guilds.astype(str).astype("category")
    with pytest.raises(AtlasError, match="0 courses are left.*too few students"):
        clean(rows, None, Rules(min_students=1000))
    monkeypatch.setattr(cleaning, "MOST_COURSES", 39)
    with pytest.raises(AtlasError, match="past the limit of 39"):
        clean(rows, None, Rules())


def test_the_order_of_rows_changes_nothing(guilds):
    rows = guilds.astype(str).astype("category")
    pd.testing.assert_frame_equal(clean(rows, None, Rules())[0], clean(rows[::-1], None, Rules())[0])


def test_shuffling_stays_within_a_term():
    rows = numbered(rows_of("a,1,X; a,1,Y; a,2,Z; b,1,Z"))
    assert {"|".join(map("".join, sequences(rows, seed))) for seed in range(20)} == {"XYZ|Z", "YXZ|Z"}


def test_collapsing_merges_ids():
    rows = collapse(numbered(rows_of("a,1,X; a,2,Y; a,3,Z")), pd.Series({"X": "X", "Z": "X"}))
    assert sequences(rows) == [["X", "Y", "X"]]


def test_courses_without_a_catalog_get_a_subject_and_no_rare_major():
    rows = rows_of(
        "a,1,AERO ENG C10,m; b,1,AERO ENG C10,m; a,1,CS101,m; a,1,007,m", "student term course major"
    )
    courses = describe_courses(numbered(rows.sort_values("student")), None, fewest=2)
    assert courses.subject.to_dict() == {"007": "", "AERO ENG C10": "AERO ENG", "CS101": "CS"}
    assert courses.major.tolist() == ["", "m", ""]
    assert courses.students.tolist() == [1, 2, 1]


def test_a_course_missing_from_the_catalog_borrows_a_subject_only_if_its_prefix_has_one():
    rows = numbered(rows_of("a,1,C_1; a,1,C_2; a,1,C_3; a,1,M 1; a,1,M 2"))
    catalog = pd.DataFrame({"subject": ["Art", "Law", "Math"]}, ["C_1", "C_2", "M 1"])
    catalog = catalog.assign(title="", description="", department="", division="", college="", level="")
    assert describe_courses(rows, catalog, 1).department.tolist() == ["Art", "Law", "", "Math", "Math"]


@pytest.mark.parametrize(
    ("setting", "failed"),
    [
        ({}, ["F", "f", "NP"]),
        ({"failing": ["D", "0"]}, ["D", "0", "0.0"]),
        ({"failing": "D"}, ["D"]),
        ({"failing": {"below": "50"}}, ["F", "f", "NP", "0", "0.0", "49,5", "12%"]),
    ],
)
def test_failing_grades(setting, failed):
    rows = pd.DataFrame(
        {"grade": ["A", "D", "F", "f", "NP", "", "0", "0.0", "49,5", "12%", "50"]}, dtype="category"
    )
    failing = Settings.model_validate({"enrollments": "rows.csv", **setting}).failing
    assert rows.grade[failures(rows, failing)].tolist() == failed
    assert not failures(rows.drop(columns="grade"), failing).any()
