"""`init` recognises files and marks its guesses; `check` reports on them."""

import ntpath

import pandas as pd
import pytest
from test_reading import MOODLE, delimited, workbook

from courseatlas import AtlasError, cli
from courseatlas.inputs.check import check
from courseatlas.inputs.draft import draft_settings
from courseatlas.inputs.institution import open_institution
from courseatlas.inputs.recognition import recognise
from courseatlas.inputs.settings import FIELDS
from courseatlas.run import run


def draft(folder, contents):
    for name, content in contents.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    text = draft_settings([folder / name for name in contents], folder / "i.yml")
    (folder / "i.yml").write_text(text, encoding="utf-8")
    return text, str(folder / "i.yml")


@pytest.mark.parametrize("table", FIELDS)
def test_our_own_tables_are_recognised(table):
    required, optional = FIELDS[table]
    shortest = [choice[0] for choice in required] + optional[: {"catalog": 1, "offerings": 2}.get(table, 0)]
    for header in (shortest, [name for choice in required for name in choice] + optional):
        assert recognise(pd.DataFrame(columns=header, dtype="str")) == (
            table,
            {"columns": {name: name for name in header}},
        )


@pytest.mark.parametrize(
    ("header", "table", "field", "column"),
    [
        (
            "SFRSTCR_PIDM,SFRSTCR_TERM_CODE,SSBSECT_SUBJ_CODE,SSBSECT_CRSE_NUMB",
            "enrollments",
            "course",
            "{SSBSECT_SUBJ_CODE} {SSBSECT_CRSE_NUMB}",
        ),
        ("ID,Term,Subject,Catalog,Descr,Grade", "enrollments", "student", "ID"),
        ("Student ID,Course,Semester,Grade", "enrollments", "term", "Semester"),
        ("Year,Term,Subject,Number,Name,Description,Section Info", "catalog", "notes", "Section Info"),
        ("ID,Code,Title,Description", "catalog", "course", "Code"),
        (
            "First name,Last name,ID number,Course total (Real)",
            "outcomes",
            "learner",
            "{First name} {Last name}",
        ),
        ("code_module,code_presentation,id_student,final_result", "outcomes", "outcome", "final_result"),
    ],
)
def test_exports_are_recognised(header, table, field, column):
    found, entry = recognise(pd.DataFrame(columns=header.split(","), dtype="str"))
    assert (found, entry["columns"][field]) == (table, column)


def test_a_log_and_letter_grades_of_one_course(tmp_path):
    contents = {
        "log.csv": delimited(MOODLE),
        "marks.xlsx": workbook(A=[["User ID", "Grade"], [17, "B"], [18, "F"]]),
    }
    _, path = draft(tmp_path, contents)
    data = open_institution(path, tmp_path)
    assert list(data.roster.at_risk) == [False, True]
    assert list(data.events().learner) == ["17", "18"]


def test_halves_are_joined_only_when_they_are_halves(tmp_path):
    _, path = draft(
        tmp_path,
        {
            "c.csv": "Course,Subject,Title\nMATH 1,MATH,Calculus\n",
            "e.csv": "Student,Subject,Course,Term,Year\n1,MATH,1,Fall,2019\n",
        },
    )
    data = open_institution(path, tmp_path)
    assert list(data.catalog.index) == list(data.enrollments.course) == ["MATH 1"]
    assert list(data.enrollments.term) == ["2019 Fall"]


def test_what_cannot_be_known_is_left_for_the_user(tmp_path):
    contents = {
        "e.csv": "student,course,term,status\n1,A,U1,Active\n1,B,T1,Dropped Late\n",
        "log.csv": "offering,learner,resource,time\na,1,quiz,01/02/2024\n",
    }
    text, path = draft(tmp_path, contents)
    assert (
        "# terms: [T1, U1]" in text
        and "# time_format:" in text
        and "with one in [Dropped Late] do not" in text
    )
    _, problems = check(path)
    assert len(problems) == 2 and "time_format" in problems[0] and "`terms:`" in problems[1]


def test_an_unknown_file_still_gets_a_draft(tmp_path):
    text, path = draft(tmp_path, {"x.csv": "colour,size\nred,1\n"})
    assert "# student: COLUMN  # REVIEW" in text and "no column 'student'" in check(path)[1][0]


def test_check_counts_losses_and_names_no_student(tmp_path):
    rows = [f"s{student},C {course},E" for student in range(20) for course in range(10)]
    rows += ["s0,RARE 1,E", "s1,C 0,D", *(f"PLACEHOLDER,X {course},E" for course in range(201))]
    _, path = draft(
        tmp_path,
        {
            "e.csv": "\n".join(["student,course,status", *rows]),
            "c.csv": "course,title\nC 0,A\nZ 1,B\nZ 1,C\n",
        },
    )
    report, problems = check(path)
    assert problems == [] and "PLACEHOLDER" not in report
    for line in [
        "403 rows read",
        "1 merged",
        "1 rows lost: dropped",
        "the most is 201 courses",
        "kept: 200 rows, 20 students, 10 courses",
        "courses omitted: 202 (RARE 1,",
        "kept courses that the catalog lacks: 9",
        "catalog courses that nobody took: 1 (Z 1)",
        "06 words for vectors: skipped",
    ]:
        assert line in report


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("language: English", "did you mean 'english'"),
        ("language: klingon", "choose one of arabic"),
        ("rules: {aliases: {A0: A1, A1: A0}}", "in a circle"),
        ("rules: {first_term: 2, last_term: 0}", "comes after"),
        ("rules: {special_topics: '('}", "special_topics"),
        ("derive: {honors: '('}", "derive.honors"),
        ("terms: [0, 1, 2, 1]", "listed twice"),
        ("audit_groups: [grade]", "audit_groups"),
        ("target: {grade_below: nan}", "grade_below"),
        ("examples: {courses: [a0, B1]}", "did you mean 'A0'"),
        ("examples: {courses: [Z9]}", "examples.courses"),
        ("events: log.csv\nngram_resources: [quiz, forums]", "did you mean 'forum'"),
        ("events: log.csv\nexamples: {offerings: [autumn]}", "examples.offerings"),
        ("events: {file: log.csv, encoding: hex}", "not a text encoding"),
        ("events: {file: log.csv, time_format: DD/MM/YYYY}", "time_format"),
        ("events: {file: log.csv, time_format: '%d/%d/%Q'}", "time_format"),
        ("scheduler: nonsense://x", "scheduler"),
    ],
)
def test_a_bad_setting_is_refused_by_check_and_before_any_work(
    college, out, tmp_path, monkeypatch, line, cause
):
    (tmp_path / "log.csv").write_text("offering,learner,resource,day\nfall,1,quiz,0\nfall,1,forum,1\n")
    (tmp_path / "college.yml").write_text(f"enrollments: rows.csv\n{line}\n")
    monkeypatch.setattr("courseatlas.run.execute_all", None)
    for command in (lambda: cli.check(college), lambda: run(college, out)):
        with pytest.raises(AtlasError, match=cause):
            command()


def test_a_file_on_another_drive_gets_its_whole_path(tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.relpath", lambda path, start: ntpath.relpath("D:/e.csv", "C:/work"))
    text, _ = draft(tmp_path, {"e.csv": "student,course\n1,A\n"})
    assert f"file: {tmp_path.as_posix()}/e.csv" in text
