"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import gzip
import io
import json
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from courseatlas import AtlasError
from courseatlas.inputs import delimited as csv_reader
from courseatlas.inputs import values
from courseatlas.inputs.institution import open_institution
from courseatlas.inputs.settings import Source
from courseatlas.inputs.terms import order_terms

CLEAN = 'student,course,term,major\n007,MATH 1A,Fall 2019,Économie\nNA,FR 10,Spring 2020,"Art, ""new"""\n'
ROWS = [["007", "MATH 1A", "Fall 2019", "Économie"], ["NA", "FR 10", "Spring 2020", 'Art, "new"']]
HEADER = ["student", "course", "term", "major"]
ANY = Source(file=["any"])
seeded = settings(derandomize=True, deadline=None, max_examples=40)


@pytest.fixture
def institution(tmp_path):
    def make(contents, **entries):
        for name, content in contents.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (tmp_path / "i.yml").write_text(yaml.safe_dump(entries))
        return open_institution(str(tmp_path / "i.yml"), tmp_path / "cache")

    return make


def delimited(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        for name, rows in sheets.items():
            pd.DataFrame(dict(enumerate(row)) for row in rows).to_excel(
                book, sheet_name=name, index=False, header=False
            )
    return file.getvalue()


MOODLE = [
    ["Time", "User full name", "Event context", "Component", "Description", "Origin"],
    [
        "25/09/23, 18:15",
        "Zoë Roy",
        "Quiz: One",
        "Quiz",
        "The user with id '17' viewed the 'quiz' activity.",
        "web",
    ],
    [
        "4/09/23, 08:15:59",
        "-",
        "User: Al Po",
        "System",
        "The user with id '18' viewed the profile of '17'.",
        "web",
    ],
    [
        "5/09/23, 08:15",
        "-",
        "Course: Bio",
        "System",
        "The user with id '-1' updated the grade for '17'.",
        "web",
    ],
    ["5/09/23, 08:16", "Dr Who as Zoë Roy", "Quiz: One", "Quiz", "The user with id '17' viewed it.", "web"],
]


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16 tabs": delimited([HEADER, *ROWS], "\t").encode("utf-16"),
    "semicolons": "sep=;\n" + delimited([HEADER, *ROWS], ";"),
    "cr": CLEAN.replace("\n", "\r"),
    "decomposed": CLEAN.replace("É", "E\u0301"),
    "title and blank rows": "Enrollments, by term\n\n" + CLEAN.replace("\nNA", "\n,,,\n  \n\nNA") + "\n\n",
    "spaced": CLEAN.replace("student,course", " STUDENT , Course")
    .replace("H 1A,", "H\xa0 1A ,")
    .replace(',"A', ', "A'),
    "header twice": delimited([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS),
    "json list": pd.DataFrame(ROWS, columns=HEADER).to_json(orient="records", indent=2),
    "parquet": pd.DataFrame(ROWS, columns=HEADER).astype({"term": "category"}).to_parquet(),
    "excel": workbook(Notes=[["Read me"]], Data=[["Export"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_reads_alike(institution, form):
    rows = institution({"e": SAVED[form]}, enrollments="e").enrollments
    assert rows[HEADER].to_numpy().tolist() == ROWS


def test_short_utf8_is_not_taken_for_cp1252(institution):
    catalog = institution({"c": "course,title\nA,−3\n"}, catalog="c").catalog
    assert catalog.title["A"] == "−3"


def test_long_form(institution):
    part = "EMPLID,SUBJECT,CATALOG_NBR,ST\n1,MATH,  1A,E\n2,MATH,  1B,D\nTEST,MATH,1A,e\n"
    entry = {
        "file": "20*.csv",
        "columns": {"student": "emplid", "course": "{SUBJECT} {Catalog Nbr}", "term": "{file}"},
        "constants": {"major": "X"},
        "where": {"ST": "E"},
        "where_not": {"student": ["TEST"]},
    }
    data = institution({"2019.csv": part, "2020.csv": part}, enrollments=entry)
    assert data.enrollments[HEADER].to_numpy().tolist() == [
        ["1", "MATH 1A", year, "X"] for year in ("2019", "2020")
    ]
    assert data.reports["enrollments"]["read"] == 6
    assert data.reports["enrollments"]["lost"] == {"where ST": 2, "where_not student": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "SECRET1,A,Fall 2019,B,extra\n", "line 4: 5 cells where the header has 4"),
        (CLEAN + '1,A,Fall 2019,"two\nlines"\n\nSECRET1,A\n', "line 7: 2 cells"),
        (CLEAN + 'SECRET1,A,Fall 2019,"open\n2,B,Fall 2019,x\n', "line 4: a quotation mark"),
        (CLEAN + "SECRET1,,Fall 2019,B\n", "line 4: course is blank"),
        (CLEAN + "SECRET1,A,,B\n", "line 4: term is blank"),
        (CLEAN + "1.23457E+11,A,Fall 2019,B\n", "line 4: .* rounded by a spreadsheet"),
        (CLEAN.replace("course", "class"), "no column 'course'.* It has student, class"),
        (CLEAN.replace("major", "Course"), "more than one column"),
        ("SECRET1,MATH 1A\nSECRET2,FR 10\n", "Has it no header"),
        ("student,course\n", "is empty"),
        ("", "is empty"),
        ('{"student": "SECRET1", "course": "A"}\n{"student": "SECRET2", "cou', "line 2: not one whole JSON"),
        (SAVED["gzip"][:-12], "damaged"),
        (SAVED["excel"][:200], "damaged"),
        (workbook(A=[HEADER, *ROWS], B=[HEADER, *ROWS]), "choose one with `sheet:`"),
    ],
    ids=lambda value: str(value)[-30:] if isinstance(value, str) else "bytes",
)
def test_refusals_name_the_cause_and_no_person(institution, content, message):
    with pytest.raises(AtlasError, match=message) as error:
        institution({"e": content}, enrollments="e")
    assert "SECRET" not in str(error.value)


def test_no_row_is_lost_or_doubled_when_the_careful_reader_takes_over(institution, monkeypatch):
    monkeypatch.setattr(csv_reader, "BATCH_BYTES", 256)
    rows = [[f"s{n}", "two\nlines" if n == 70 else "A"] for n in range(100)]
    found = institution({"e": delimited([HEADER[:2], *rows])}, enrollments="e").enrollments
    assert list(found.student) == [student for student, _ in rows]


def test_all_problems_come_at_once(institution):
    with pytest.raises(
        AtlasError, match=r"(?s)no file matches 'gone.csv'.*no column 'course'.*line 2: kind must"
    ):
        institution(
            {"c": "title\nA\n", "r": "kind,course_a,course_b\ntwin,A,B\n"},
            enrollments="gone.csv",
            catalog="c",
            relations="r",
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("enrolments: e", "unknown setting 'enrolments'; did you mean 'enrollments'"),
        ("enrollments: e\nrules: {min_student: 3}", "'rules.min_student'; did you mean 'min_students'"),
        ("enrollments: e\nenrollments: f", "line 2: enrollments is set twice"),
        ("enrollments: {file: e, columns: {pupil: x}}", "no field 'pupil'"),
        ("events: {file: e, timezone: Mars/Olympus}", "not a time zone"),
        ("", "no table is named"),
    ],
)
def test_bad_settings(tmp_path, text, message):
    (tmp_path / "i.yml").write_text(text)
    with pytest.raises(AtlasError, match=message):
        open_institution(str(tmp_path / "i.yml"), tmp_path)


def test_yaml_leaves_codes_as_text(tmp_path):
    (tmp_path / "e").write_text("student,course,ok\n1,A,NO\n2,A,007\n3,A,7\n")
    (tmp_path / "i.yml").write_text("enrollments: {file: e, where: {ok: [NO, 007]}}")
    assert list(open_institution(str(tmp_path / "i.yml"), tmp_path).enrollments.student) == ["1", "2"]


def test_changed_inputs_never_show_old_rows(institution):
    first = institution({"e": CLEAN}, enrollments="e")
    edited = institution({"e": CLEAN.replace("007", "008")}, enrollments="e")
    assert list(edited.enrollments.student) == ["008", "NA"]
    with pytest.raises(AtlasError, match="edited after they were read"):
        print(first.enrollments)
    filtered = institution({}, enrollments={"file": "e", "where": {"course": "FR 10"}})
    assert list(filtered.enrollments.student) == ["NA"]
    assert len({data.hashes["enrollments"] for data in (first, edited, filtered)}) == 3


def test_departments_and_repeated_catalog_rows(institution):
    catalog = "course,title,department\nM 1,Old,MA\nM 1,New,\nFR 1,French,\n"
    departments = {"MA": {"name": "Mathematics", "division": "Science"}, "FR": {"division": "Arts"}}
    found = institution({"c": catalog}, catalog="c", departments=departments).catalog
    assert found[["title", "department", "division"]].to_numpy().tolist() == [
        ["New", "Mathematics", "Science"],
        ["French", "", "Arts"],
    ]


ROSTER = "offering;learner;grade;outcome;left\nf;1;85,5;Pass;\nf;2;40;fail;20.09.2023\ns;1;;NA;\n"


def test_roster(institution):
    contents = {"o": ROSTER, "f": "offering,start\nf,2023-09-04\n"}
    for target in ({"at_risk": ["Fail"]}, {"grade_below": 85}):
        roster = institution(contents, outcomes="o", offerings="f", target=target).roster
        assert roster.at_risk.tolist() == [False, True, pd.NA]
    assert (roster.grade[0], roster.left[1]) == (85.5, 16)


@pytest.mark.parametrize(
    ("extra", "target", "message"),
    [
        ("", {"grade_below": 10}, "one class only"),
        ("", {"at_risk": ["Failed", "Pass"]}, "did you mean 'fail'"),
        ("f;1;20;Fail;\n", {"grade_below": 50}, "line 5: an earlier row has the same offering and learner"),
        ("", {"grade_below": 50}, "line 3: left is a date, so `offerings:` must give"),
    ],
)
def test_roster_refusals(institution, extra, target, message):
    with pytest.raises(AtlasError, match=message):
        institution({"o": ROSTER + extra}, outcomes="o", target=target)


@pytest.mark.parametrize(
    "terms",
    [
        "9|10|11",
        "000000|201910|202010|999999",
        "Fall 2019|Winter 2020|Spring 2020|Summer I 2020|Summer II 2020|Fall Semester 2020",
        "99/FA|00/SP|24/SP|24/SU|24FA",
        "2019-sp|2019-su|2019-fa|2020-wi",
        "SoSe 2024|WiSe 2024/25|SoSe 2025",
        "2023S|2023W|2024S",
        "2023W|2023S|2023F",
        "2019-20 Fall|2019-20 Spring|2020-21 Fall",
        "Semester 2 2019|Semester 1 2020",
        "2019/20 T2|2019/20 T10|2020/21 T1",
        "25/09/2019|13/01/2020",
        "Sep 2019|Jan 2020",
    ],
)
def test_terms_sort_in_time(terms):
    assert list(order_terms(sorted(terms.split("|"), reverse=True), [], ANY)) == terms.split("|")


@pytest.mark.parametrize(
    "terms", ["U1|T1", "Michaelmas 2019|Lent 2020", "Winter 2019|Summer 2019", "2237|202010"]
)
def test_other_terms_need_a_list(terms):
    terms = terms.split("|")
    with pytest.raises(AtlasError, match="`terms:`"):
        order_terms(terms, [], ANY)
    assert list(order_terms(sorted(terms), terms, ANY)) == terms


def test_two_spellings_are_one_term():
    assert len(set(order_terms(["Fall 2019", "FALL 2019", "2020 Spring"], [], ANY).values())) == 2


def read_dates(texts, **options):
    texts, source = pd.Series(texts, dtype="str"), Source(file=["any"], **options)
    found = values.days(texts, values.date_order([texts], source), source, dates_only=True)
    return [str(date.fromordinal(int(day))) for day in found]


@pytest.mark.parametrize(
    "text",
    [
        "2023-09-25",
        "25/09/23, 18:15",
        "9/25/2023 6:15:00 PM",
        "25.09.2023",
        "25-SEP-23",
        "20230925",
        "45194.7",
    ]
    + [
        "Monday, 25 September 2023, 6:15 PM",
        "Sep 25th, 2023",
        "1695665700",
        "1695665700123",
        "2023-09-25T23:30-05:00",
    ],
)
def test_date_spellings(text):
    assert read_dates([text]) == ["2023-09-25"]


def test_dates_are_never_guessed():
    assert read_dates(["01/02/2024", "13/02/2024"]) == ["2024-02-01", "2024-02-13"]
    assert read_dates(["01/02/2024", "02/13/2024"]) == ["2024-01-02", "2024-02-13"]
    assert read_dates(["1/02/24, 10:00"], time_format="%d/%m/%Y") == ["2024-02-01"]
    assert read_dates(["2024|02|01 10h"], time_format="%Y|%m|%d %Hh") == ["2024-02-01"]
    assert read_dates(["29 February, 09:44"], year=2024) == ["2024-02-29"]
    assert read_dates(["30 Dec, 09:44", "29 Feb, 09:44"], year="2023/24") == ["2023-12-30", "2024-02-29"]
    for texts, reason in [
        (["01/02/2024"], "time_format"),
        (["11 May, 09:44"], "year"),
        (["13/02/2024", "02/13/2024"], "format"),
    ]:
        with pytest.raises(values.Unreadable, match=reason):
            read_dates(texts)


@seeded
@given(
    st.integers(10**9, 2 * 10**9), st.integers(-44, 56), st.sampled_from(["America/Chicago", "Asia/Kolkata"])
)
def test_days_are_counted_in_the_courses_zone(seconds, quarters, zone):
    moment = datetime.fromtimestamp(seconds, timezone(timedelta(minutes=15 * quarters)))
    expected = str(moment.astimezone(ZoneInfo(zone)).date())
    assert read_dates([moment.isoformat(), str(seconds)], timezone=zone) == [expected] * 2


def test_numbers():
    def read(*texts, **options):
        return values.numbers(pd.Series(texts, dtype="str"), **options).tolist()

    assert read("1,234", "0,5") == [1.234, 0.5]
    assert read("1,234", "0.5", "85 %") == [1234, 0.5, 85]
    assert read("1.234", whole=True) == read("1,234", decimal=".") == [1234]
    with pytest.raises(values.Unreadable, match="two ways"):
        read("1,234")
