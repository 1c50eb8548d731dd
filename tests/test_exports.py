"""Registrars' exports and gradebooks give the right rows, or a message that names the cause."""

import json
import os
import stat

import pandas as pd
import pytest
from test_cleaning import kept, rows_of
from test_init_check import draft
from test_reading import institution, read_dates  # noqa: F401

from courseatlas import AtlasError, cli
from courseatlas.inputs import stored_table, values
from courseatlas.inputs.check import check
from courseatlas.inputs.cleaning import apply_rules
from courseatlas.inputs.institution import open_institution
from courseatlas.inputs.settings import Rules
from courseatlas.inputs.statuses import place

# ruff: noqa: F811
FAIL = {"at_risk": ["Fail"]}


@pytest.mark.parametrize(
    ("taken", "not_taken"),
    [
        ("RE|RW|**Web Registered**", "DC|DD|DW|WC|WL|WW|AU"),
        ("N|A", "C|D|W|X|TR"),
        (
            "Registered|Completed|Incomplete",
            "Canceled|Withdrew|No Show|Waitlist - Closed|Unregistered|Not enrolled",
        ),
    ],
)
def test_statuses(taken, not_taken):
    expected = dict.fromkeys(taken.split("|"), True) | dict.fromkeys(not_taken.split("|"), False)
    assert place(expected) == expected


def test_an_unknown_status_is_refused_until_the_settings_place_it(institution):
    rows = rows_of("a,1,X,E; a,1,Y,C; a,1,Z,D", "student term course status")
    with pytest.raises(AtlasError, match="status 'C' mean.*keep_statuses"):
        kept(rows)
    assert kept(rows, keep_statuses=["c"], drop_statuses=[]) == "a:X a:Y"
    assert kept(rows, keep_statuses=["D"], drop_statuses=["C"]) == "a:X a:Z"
    entry = {"file": "e", "columns": {"status": "ST"}, "where": {"ST": ["C", "D"]}}
    data = institution({"e": "student,course,ST\na,Y,C\n"}, enrollments=entry)
    assert data.settings.rules.keep_statuses == ["C"]


def test_a_withdrawn_attempt_goes_with_its_lab_and_displaces_nothing():
    rows = rows_of(
        "a,1,X,LEC,E,W; a,1,X,LAB,E,; a,2,X,LEC,E,B; b,1,X,LEC,E,wf", "student term course kind status grade"
    )
    left, _ = apply_rules(rows, None, Rules(min_students=1))
    assert left[["student", "term", "grade"]].to_numpy().tolist() == [["a", "2", "B"]]


def test_spellings_of_a_withdrawal():
    rows = rows_of("a,1,U,W*; a,1,V,W/P; a,1,W,EW; a,1,X,F; a,1,Y,F*; a,1,Z,WIP", "student term course grade")
    assert kept(rows) == "a:X a:Y a:Z"
    assert kept(rows, withdrawal_grades=["F*"]) == "a:U a:V a:W a:X a:Z"


def test_drafted_settings_still_drop_what_the_first_export_lacked(tmp_path):
    _, path = draft(tmp_path, {"e.csv": "EMPLID,SUBJECT,CATALOG_NBR,STDNT_ENRL_STATUS\n1,ART,1,E\n"})
    (tmp_path / "e.csv").write_text("EMPLID,SUBJECT,CATALOG_NBR,STDNT_ENRL_STATUS\n1,ART,1,E\n1,ART,2,D\n")
    data = open_institution(path)
    assert kept(data.enrollments, **data.settings.rules.model_dump(exclude={"min_students"})) == "1:ART 1"


@pytest.mark.parametrize(
    ("title", "lecture"),
    [
        *((title, True) for title in ("Supervised Research Methods", "Independent Studios and Hollywood")),
        *((title, True) for title in ("Thesis Writing Seminar", "Independent Study Skills", "Synthesis")),
        *(
            (title, False)
            for title in ("Independent Study", "Directed Readings in History", "Senior Honors Thesis II")
        ),
        *(
            (title, False)
            for title in ("Supervised Research: Biology", "Dissertation Research", "Master's Thesis")
        ),
    ],
)
def test_the_title_rule(title, lecture):
    assert bool(kept(rows_of("a,1,X"), pd.DataFrame({"title": [title]}, ["X"]))) == lecture


def test_check_names_the_rule_behind_each_omitted_course(college, tmp_path):
    (tmp_path / "rows.csv").write_text((tmp_path / "rows.csv").read_text() + "s,0,RARE\ns,0,TRANSFER 1\n")
    (tmp_path / "c.csv").write_text("course,title\nA0,Independent Study\n")
    (tmp_path / "college.yml").write_text("enrollments: rows.csv\ncatalog: c.csv\n")
    report, _ = check(college)
    for line in (
        "non_lecture_titles: A0 (Independent Study)",
        "too few students: RARE\n",
        "courses: TRANSFER 1\n",
    ):
        assert line in report


def test_check_reports_relations_for_a_catalog_alone(tmp_path):
    _, path = draft(tmp_path, {"c.csv": "course,title,Prerequisites\nOAR 1,Rowing,\nOAR 2,Racing,OAR 1\n"})
    assert "derived from the catalog: 1 prerequisite" in check(path)[0]
    (tmp_path / "i.yml").write_text("catalog: {file: c.csv, columns: {notes: Prerequisites}}")
    assert "derived from the catalog: 1 prerequisite" in check(path)[0]


@pytest.mark.parametrize(
    ("written", "rewritten"),
    [("0042", "42"), ("S42", "s42"), ("S42", "S 42"), ("S42", "Ｓ42"), ("42", '="0042"'), ("42", "'042")],
)
def test_one_person_in_two_spellings(institution, written, rewritten):
    data = institution(
        {
            "1.csv": f"student,course\n{written},A\n",
            "2.csv": f"student,course\n{rewritten},B\n",
            "log": f"offering,learner,resource,day\nBIO 1,{rewritten},quiz,0\n",
            "roster": f"offering,learner,outcome\nbio 1,{written},\n",
            "work": f"offering,learner,assessment,day\nBio1,{rewritten},essay,1\n",
        },
        **{
            "enrollments": "?.csv",
            "events": "log",
            "outcomes": "roster",
            "submissions": "work",
            "target": FAIL,
        },
    )
    assert data.enrollments.student.nunique() == 1
    for table in (data.events(), data.submissions):
        assert table[["offering", "learner"]].to_numpy().tolist() == [["bio 1", written]]


@pytest.mark.parametrize("pair", [("0042", "42"), ("aQ7", "Aq7")])
def test_two_spellings_in_one_file_are_refused_until_the_settings_decide(institution, pair):
    contents = {"e": "student,course\n{},A\n{},B\n".format(*pair)}
    with pytest.raises(AtlasError, match="e: 1 student id.*`ids: loose`") as error:
        print(institution(contents, enrollments="e").enrollments)
    assert pair[0] not in str(error.value)
    found = [
        institution({}, enrollments="e", ids=mode).enrollments.student.nunique()
        for mode in ("loose", "exact")
    ]
    assert found == [1, 2]


def test_one_course_in_several_spellings(institution):
    contents = {
        "e": "student,course\na,OAR 10\nb,oar10\na,6.001\na,6.01\n",
        "c": "course,title,description\nOAR-010,Rowing,\nOAR-020,Racing,Prereq: OAR-010.\n6.001,One,\n6.01,Two,\n",
    }
    data = institution(contents, enrollments="e", catalog="c")
    assert list(data.catalog.title[data.enrollments.course]) == ["Rowing", "Rowing", "One", "Two"]
    assert data.relations[["course_a", "course_b"]].to_numpy().tolist() == [["OAR 10", "OAR-020"]]
    with pytest.raises(AtlasError, match="'OAR 10' could be 'OAR 0010' or 'OAR 010'"):
        institution({"c": "course,title\nOAR 010,A\nOAR 0010,B\n"}, enrollments="e", catalog="c")


@pytest.mark.parametrize(
    ("encoding", "titles"),
    [
        ("cp1250", "Historia średniowieczna|Základy účetnictví"),
        ("iso8859-2", "Książka i społeczeństwo|Źródła prawa|Wstęp do językoznawstwa"),
        ("cp1251", "Линейная алгебра|Основы права"),
        ("cp1254", "Çağdaş Türk Edebiyatı|İktisada Giriş"),
        ("gbk", "线性代数|中国近代史纲要"),
        ("cp932", "線形代数学|日本の歴史と文化"),
        ("cp1252", "Zoë’s naïve art"),
        ("cp1252", "Introducción al español|Größere Übung"),
    ],
)
def test_legacy_encodings_need_no_setting(tmp_path, encoding, titles):
    """The accents come after more than a megabyte of ASCII."""
    filler = [f"F {n},{'A plain title ' * 8}" for n in range(10_000)]
    lines = ["course,title", *filler, *(f"C {n},{title}" for n, title in enumerate(titles.split("|")))]
    _, path = draft(tmp_path, {"c.csv": "\n".join(lines).encode(encoding)})
    assert list(open_institution(path).catalog.title[len(filler) :]) == titles.split("|")
    assert next(word for word in titles.replace("|", " ").split() if not word.isascii()) in check(path)[0]


@pytest.mark.parametrize(
    "text",
    ["5 févr. 24, 10:00:30", "lunes, 5 de febrero de 2024, 9:15 p. m.", "5. Februar 2024, 10:00 Uhr"]
    + [
        "5 февраля 2024 г., 10:00",
        "5 lutego 2024",
        "5. helmikuuta 2024",
        "5. helmikuuta 2024, 10.00.31",
        "5 février 2024 10h15",
        "2024-02-05 kl. 9.30",
        "2024年02月5日 10:00",
        "24年 02月 5日 10:00",
    ],
)
def test_dates_in_other_languages(text):
    assert read_dates([text]) == ["2024-02-05"]


def test_a_month_that_differs_between_languages_is_not_guessed():
    assert read_dates(["5. marraskuuta 2024"]) == ["2024-11-05"]
    with pytest.raises(values.Unreadable, match="language"):
        read_dates(["5 listopada 2024"])
    assert read_dates(["5 listopada 2024"], language="polish") == ["2024-11-05"]


def test_majors_in_a_table_of_their_own(institution):
    contents = {
        "e": "student,course,term\n1,A,201910\n1,B,202010\n1,C,202110\n2,A,201910\n3,A,201910\n",
        "m": "student,major,term\n01,Law,202020\n01,Art,201920\n2,Music,201810\n2,Minor,201810\n",
        "flat": "student,major\n1,Art\n",
    }
    assert list(institution(contents, enrollments="e", majors="m").enrollments.major) == [
        "Art",
        "Art",
        "Law",
        "Music",
        "",
    ]
    assert list(institution({}, enrollments="e", majors="flat").enrollments.major) == ["Art"] * 3 + [""] * 2


def test_a_pass_mark_per_offering_and_words_among_marks(institution):
    contents = {
        "o": "offering,learner,grade\nus,1,55\nus,2,70\nfr,1,12\nfr,2,ABS\nfr,3,EX\nfr,4,\n",
        "f": "offering,pass_mark\nfr,10\nus,\n",
    }
    with pytest.raises(AtlasError, match="line 5: the grade 'ABS', 'EX' is not a number"):
        institution(contents, outcomes="o", offerings="f", target={"grade_below": 60})
    target = {"grade_below": 60, "at_risk": ["abs"], "not_at_risk": ["EX"]}
    roster = institution({}, outcomes="o", offerings="f", target=target).roster
    assert roster.at_risk.tolist() == [True, False, False, True, False, pd.NA]


GRADEBOOKS = {
    "canvas": (
        "Student,ID,SIS Login ID,Quiz (1),Final Score,Final Grade\n,,,Manual Posting,,\n"
        "    Points Possible,,,10,(read only),(read only)\n"
        '"Ash, Al",5,aa,9,88,B+\n"Bay, Bo",6,bb,2,35.5,F\n"Student, Test",7,f00,,0,F\n',
        {"5": False, "6": True},
    ),
    "moodle": (
        "First name,Surname,ID number,Course total (Real),Course total (Percentage)\nAl,Ash,,360.00,90.00 %\n"
        "Bo,Bay,,80.00,20.00 %\nCy,Cox,,-,-\n",
        {"Al Ash": False, "Bo Bay": True, "Cy Cox": pd.NA},
    ),
    "moodle, with a department and marks": (
        "First name,Last name,Department,Quiz: 1 (Real),Course total (Real)\nAl,Ash,Art,9,90\nBo,Bay,Law,2,20\n",
        {"Al Ash": False, "Bo Bay": True},
    ),
    "moodle in Spanish": (
        "Nombre,Apellido(s),Total del curso (Real),Total del curso (Porcentaje)\nAl,Ash,9,90 %\nBo,Bay,700,20 %\n",
        {"Al Ash": False, "Bo Bay": True},
    ),
    "blackboard": (
        "Username,Student ID,Weighted Total [Total Pts: up to 0] |1,Total [Total Pts: up to 100 Score] |2\n"
        "aa1,5,,90\nbb2,6,,20\n",
        {"5": False, "6": True},
    ),
    "absent": ("Student ID;Final Grade\n1;ABI\n2;15,5\n3;6\n", {"1": True, "2": False, "3": True}),
    "brightspace": (
        "OrgDefinedId,Calculated Final Grade Numerator,End-of-Line Indicator\n#01,91,#\n#02,40,#\n",
        {"01": False, "02": True},
    ),
}


@pytest.mark.parametrize("name", GRADEBOOKS)
def test_gradebooks(tmp_path, name):
    content, expected = GRADEBOOKS[name]
    roster = open_institution(draft(tmp_path, {"grades.csv": content})[1]).roster
    assert list(roster.learner) == list(expected) and roster.at_risk.tolist() == list(expected.values())


def test_a_gradebook_takes_the_id_that_the_log_has(tmp_path):
    log = "user,time,tool\naa,2024-03-14,quiz\nbb,2024-03-15,quiz\n"
    _, path = draft(
        tmp_path, {"log.csv": log, "grades.csv": GRADEBOOKS["canvas"][0].replace(",,,Manual Posting,,\n", "")}
    )
    assert list(open_institution(path).roster.learner) == ["aa", "bb"]


@pytest.mark.parametrize(
    ("content", "table", "courses"),
    [
        ("dept,course_number,name\nOAR,OAR 1,Rowing\nOAR,OAR 2,Racing", "catalog", "OAR 1|OAR 2"),
        (
            "unit,short,course_number,title\nRowing,Ro,1,A\nRowing,Ro,2 b,B\nDiving,Di,1,C",
            "catalog",
            "Ro 1|Ro 2 b|Di 1",
        ),
        ("id,about\nC_1,All about rowing", "catalog", "C_1"),
        ("sid,dept,level,sem\np,OAR,100,FA2019\np,FIN,100,SP2020", "enrollments", "OAR 100|FIN 100"),
        (
            "who,what,when\nx90001,OAR 1,Fall 2019\nx90001,OAR 2,Fall 2020\nx90002,OAR 1,Fall 2019",
            "enrollments",
            "OAR 1|OAR 2|OAR 1",
        ),
        ("SHRTCKN_PIDM,SHRTCKN_SUBJ_CODE,SHRTCKN_CRSE_NUMB\n1,OAR,1", "enrollments", "OAR 1"),
        (
            "Student ID,Academic Period,Course Listing\n1,2023 Fall Semester,OAR 1 - Rowing",
            "enrollments",
            "OAR 1",
        ),
        (
            "Student ID,Course Section\n1,OAR 1A-02 - Rowing\n2,OAR 1A-L1 - Rowing",
            "enrollments",
            "OAR 1A|OAR 1A",
        ),
        ("STC.PERSON.ID,Section Name\n1,OAR-101-01\n2,OAR-101", "enrollments", "OAR-101|OAR-101"),
    ],
)
def test_init_finds_the_table_and_the_whole_course_id(tmp_path, content, table, courses):
    data = open_institution(draft(tmp_path, {"x.csv": content})[1])
    assert list(data.stored) == [table]
    assert list(data.catalog.index if table == "catalog" else data.enrollments.course) == courses.split("|")


def test_init_does_not_merge_courses_that_it_cannot_tell_apart(tmp_path):
    text, path = draft(tmp_path, {"x.csv": "code,title\n1,Rowing\n1,Diving\n2,Racing\n2,Sailing\n"})
    assert "different titles share an id" in text and "no column 'course'" in check(path)[1][0]


@pytest.mark.parametrize(
    ("column", "years", "terms"),
    [("Academic Year", ["2020/21", "2019/20"], ["1", "2"]), ("Year", ["2020", "2019"], ["Term 1", "Term 2"])],
)
def test_a_term_that_lacks_its_year_is_joined_to_it(tmp_path, column, years, terms):
    rows = f"student,course,{column},Semester\n1,B,{years[0]},{terms[0]}\n1,A,{years[1]},{terms[1]}\n"
    enrollments = open_institution(draft(tmp_path, {"x.csv": rows})[1]).enrollments
    assert list(enrollments.sort_values("term").course) == ["A", "B"]


def test_a_drop_date_stands_in_for_a_status(tmp_path):
    rows = "student,course,Drop Date\n1,A,\n1,B,2020-02-01\n"
    assert list(open_institution(draft(tmp_path, {"x.csv": rows})[1]).enrollments.course) == ["A"]


def test_a_json_list_of_prerequisites_is_read_whole(tmp_path):
    needs = {"CS 1": [], "CS 5": [], "CS 9": ["CS 1", "CS 5"]}
    records = [{"code": code, "title": "Any", "prerequisites": listed} for code, listed in needs.items()]
    relations = open_institution(draft(tmp_path, {"x.json": json.dumps(records)})[1]).relations
    assert relations[["course_a", "course_b", "group"]].to_numpy().tolist() == [
        ["CS 1", "CS 9", ""],
        ["CS 5", "CS 9", ""],
    ]


def test_staff_on_a_roster_are_not_learners(tmp_path):
    rows = "user id,roles,result\n1,Student,Pass\n2,Teacher,\n3,Student,Fail\n"
    assert list(open_institution(draft(tmp_path, {"x.csv": rows})[1]).roster.learner) == ["1", "3"]


def test_a_table_of_crns_needs_the_sections(tmp_path):
    text, path = draft(tmp_path, {"x.csv": "SFRSTCR_PIDM,SFRSTCR_TERM_CODE,SFRSTCR_CRN\n1,202310,10006\n"})
    assert "enrollments:" in text and "SSBSECT" in text and "SSBSECT" in check(path)[1][0]


def test_a_date_that_is_a_small_number_is_a_day(tmp_path):
    _, path = draft(tmp_path, {"x.csv": "id_student,date,sum_click\n5,-3,2\n"})
    assert open_institution(path).events().to_numpy().tolist() == [["course", "5", "activity", -3, 2]]


def test_moodles_own_table_is_a_log(tmp_path):
    _, path = draft(tmp_path, {"x.csv": "id,userid,courseid,timecreated\n1,5,3,1700000000\n"})
    assert open_institution(path).events().to_numpy().tolist() == [["3", "5", "activity", 0, 1]]

    rows = ["5,3,web,NULL", "5,3,web,2", "5,3,restore,", "0,3,web,", "-1,3,web,", "5,0,web,"]
    log = "".join(f"mod_quiz,1700000000,{row}\n" for row in rows)
    _, path = draft(tmp_path, {"x.csv": "component,timecreated,userid,courseid,origin,realuserid\n" + log})
    assert open_institution(path).events().to_numpy().tolist() == [["3", "5", "mod_quiz", 0, 1]]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,A,FA2018\na,B,SP2019\na,C,FA2019\na,D,S12020", "cannot place the term 'S12020' among"),
        ("a,A,201810\na,B,201820\na,C,Transfer", "cannot place the term 'Transfer' among"),
        ("a,A,1\na,B,1", "there are only 2 courses"),
    ],
)
def test_messages_name_the_real_cause(tmp_path, rows, cause):
    assert cause in check(draft(tmp_path, {"e.csv": f"student,course,term\n{rows}\n"})[1])[1][0]


def test_commands_share_a_private_cache_and_a_new_file_costs_only_itself(tmp_path, monkeypatch):
    def parse(table, fields, source, path, folder, real=stored_table.parse):
        parsed.append(path.name)
        real(table, fields, source, path, folder)

    parsed, settings = [], tmp_path / "i.yml"
    monkeypatch.setenv("COURSEATLAS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(stored_table, "parse", parse)
    settings.write_text("events: week*.csv\noutcomes: roster.csv\ntarget: {at_risk: Fail}\n")
    (tmp_path / "roster.csv").write_text("offering,learner,outcome\na,1,\n")
    for week in (1, 2):
        (tmp_path / f"week{week}.csv").write_text(f"offering,learner,resource,day\na,1,quiz,{7 * week - 1}\n")
        cli.check(str(settings))
        cli.score(str(settings), week, tmp_path / f"list{week}.csv")
    assert parsed == ["week1.csv", "roster.csv", "week2.csv"]
    private = [tmp_path / "list1.csv", *(tmp_path / "cache").rglob("*")]
    assert os.name != "posix" or not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in private)
    settings.rename(tmp_path / "other.yml")
    cli.check(str(tmp_path / "other.yml"))
    assert len(list(tmp_path.glob("cache/inputs/*/"))) == 1
