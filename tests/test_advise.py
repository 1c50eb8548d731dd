"""Suggestions for real transcripts: unknown courses, failures, majors, and a file at once."""

import stat

import pandas as pd
import pytest
from chapters import lift
from folders import atlas
from test_uses import enroll, related

from courseatlas import AtlasError, uses
from courseatlas.advising.next_courses import Recommender
from courseatlas.inputs.histories import read_histories
from courseatlas.inputs.settings import Settings


@pytest.fixture(scope="module")
def model():
    """After A, artists take B and chemists C. D needs A. E is the same as A."""
    rows = enroll(["A B D", "A C D", "F C E"] * 30)
    rows["major"] = pd.Categorical(rows.student.mod(3).map({0: "Art", 1: "Chemistry", 2: "Physics"}))
    titles = pd.Series([f"Title {course}" for course in "ABCDEF"], list("ABCDEF"))
    return Recommender(
        rows, True, related(("prerequisite", "A", "D"), ("equivalent", "A", "E")), titles=titles
    )


def test_the_major_decides_between_equals(model):
    assert [
        model.next_courses(["A"], 3, major)[:3].index("B") < model.next_courses(["A"], 3, major).index("C")
        for major in ("Art", "chemistry")
    ] == [True, False]


def test_a_failed_course_is_not_done(model):
    assert "D" in model.next_courses([["A", "B"]]) and "A" not in model.next_courses([["A", "B"]])
    again = model.next_courses([["A", "B"]], failed=["A"])
    assert again[0] == "A" and "D" not in again
    assert "A" not in model.next_courses([["A", "B"], "E"], failed=["A"])
    retaken = pd.DataFrame({"student": "s", "term": [0, 1], "course": "A", "failed": [True, False]})
    assert {"A", "D"} & set(model.advise(retaken).course) == {"D"}


def test_everyone_gets_titled_suggestions_and_unknown_courses_are_counted(model, caplog):
    rows = [("z", "A", ""), ("z", "Rare", ""), ("new", "Rare", "Physics"), ("newer", "Rarer", "")]
    found = model.advise(pd.DataFrame(rows, columns=["student", "course", "major"]), k=1)
    assert found.to_numpy().tolist()[1:] == [["new", 1, "F", "Title F"], ["newer", 1, "A", "Title A"]]
    assert found.student[0] == "z" and found.attrs["passed_over"] == 3 and "3 of 4 rows" in caplog.text


def test_a_small_summer_term_is_neither_tested_nor_trained_on():
    past, histories, answers = lift(9, "hold_out")(enroll(["A B C"] * 200 + ["A B C D"] * 9), calendar=True)
    assert set(answers.course) == {"C"} and past.term.max() == histories.term.max() == 1


def test_transcripts_are_read_by_the_runs_rules(tmp_path):
    (tmp_path / "h.csv").write_text(
        "Student;Course;Term;Status;Grade\n007;math1a;Spring 2025;enrolled;E\n007;OLD 1;Fall 2024;enrolled;F\n"
        "8;MATH 1A;Fall 2024;dropped;\n8;NEW 1;Fall 2024;enrolled;W\n"
    )
    settings = Settings.model_validate({"enrollments": "x", "rules": {"aliases": {"OLD 1": "NEW 1"}}})
    rows = read_histories(tmp_path / "h.csv", settings, pd.Index(["MATH 1A", "NEW 1"]), ["A", "F"])
    assert rows[["student", "term", "course", "failed"]].fillna("").to_numpy().tolist() == [
        ["007", 1, "MATH 1A", False],
        ["007", 0, "NEW 1", True],
        ["8", 0, "", False],
        ["8", 0, "NEW 1", True],
    ]


def test_advise_writes_a_private_file_and_overwrites_nothing(campus_run, tmp_path):
    histories, out = tmp_path / "h.csv", tmp_path / "next.csv"
    histories.write_text("student,course\n=1+1,ACCT 2A\n=1+1,ECON 1\n=1+1,GONE 9\nb,MATH 1A\n")
    done = atlas("advise", campus_run, "--histories", histories, "--out", out)
    found = pd.read_csv(out)
    assert list(found.columns) == ["student", "rank", "course", "title"] and "1 of 4 rows" in done.stderr
    assert found.student.value_counts().to_dict() == {"'=1+1": 10, "b": 10} and "ACCT 2B" in set(found.course)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    assert "exists already" in atlas("advise", campus_run, "--histories", histories, "--out", out).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("student,course\n", "has no rows"),
        ("student,class\na,MATH 1A\n", "no column 'course'"),
        ("student,course\na,12345\n", "It has ids like '12345'"),
        ("student,course,term\na,MATH 1A,early\na,MATH 1B,late\n", "cannot put the terms"),
    ],
)
def test_advise_names_what_is_wrong(campus_run, tmp_path, text, message):
    (tmp_path / "h.csv").write_text(text)
    with pytest.raises(AtlasError, match=message):
        uses.advise(campus_run, tmp_path / "h.csv")
