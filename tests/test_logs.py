"""Each platform's log maps onto the events table, and events are summed correctly."""

import json
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from test_init_check import draft
from test_reading import MOODLE, delimited, institution  # noqa: F401

from courseatlas import AtlasError
from courseatlas.inputs.check import check
from courseatlas.inputs.institution import open_institution

STARTS = "offering,start\nbio,2023-09-04\n"


@pytest.fixture
def read(request):
    make = request.getfixturevalue("institution")

    def read(platform, text, name="log", roster=None, **options):
        entries = {"outcomes": "o", "target": {"at_risk": ["Fail"]}} if roster else {}
        events = {"file": name, "format": platform, **options}
        data = make({name: text, "f": STARTS, "o": roster or ""}, events=events, offerings="f", **entries)
        return data.events(items=True).drop(columns="count").to_numpy().tolist(), data.reports["events"][
            "lost"
        ]

    return read


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_moodle(read):
    rows, lost = read("moodle", delimited(MOODLE), "logs_bio_20240101-1200.csv")
    assert rows == [["bio", "17", "Quiz", "Quiz: One", 21], ["bio", "18", "System", "System", 0]]
    assert lost == {"no learner": 2}


def test_moodle_learners_go_by_name_if_the_roster_does(read):
    options = {"constants": {"offering": "bio"}}
    rows, _ = read("moodle", delimited(MOODLE), roster="offering,learner,outcome\nbio,Zoë Roy,\n", **options)
    assert [row[1] for row in rows] == ["18", "Zoë Roy"]
    with pytest.raises(AtlasError, match="no learner id in common"):
        read("moodle", delimited(MOODLE), roster="offering,learner,outcome\nbio,z@example.edu,\n", **options)
    with pytest.raises(AtlasError, match="constants"):
        read("moodle", delimited(MOODLE))


def test_coursera(read):
    def click(key, path):
        url = f"https://class.example.org/bio/{path}"
        return {"key": key, "value": "{}", "username": "a1", "timestamp": 1693879200000, "page_url": url}

    log = lines(
        click("user.video.lecture.action", "lecture/view?lecture_id=7"), click("pageview", "forum/list")
    )
    rows, _ = read("coursera", log, timezone="America/Chicago")  # 02:00 UTC on the 5th is still the 4th
    assert rows == [["bio", "a1", "forum", "forum", 0], ["bio", "a1", "lecture", "lecture_id=7", 0]]


def test_openedx(read):
    def event(user, **fields):
        context = {"course_id": "bio", "user_id": user}
        return {"username": "", "time": "2023-09-05T02:00:00.123456", "context": context, **fields}

    log = "2023-09-05 02:00:00,123 INFO 7 [tracking] logger.py:41 - " + lines(
        event(3, event_type="play_video", event=json.dumps({"id": "v1"})),
        event(3, name="edx.forum.thread.viewed", event_type="/x"),
        event(3, event_type="/u/someone"),
        event(None, event_type="problem_check"),
    )
    rows, lost = read("openedx", log, timezone="America/Chicago")
    assert [row[2:] for row in rows] == [["forum", "forum", 0], ["other", "other", 0], ["video", "v1", 0]]
    assert lost == {"no learner": 1}


def test_canvas(read):
    names = ["timestamp", "user_id", "real_user_id", "course_id", "quiz_id", "web_application_controller"]
    time, null = "2023-09-05 02:00:00", "\\N"
    rows = [
        [time, 5, null, "bio", 9, "courses"],
        [time, 5, 1, "bio", null, "files"],
        [time, 5, null, null, null, "users"],
    ]
    flat = delimited([[f"value.{name}" for name in names], *rows], "\t")
    nested = lines(*({"value": {k: v for k, v in zip(names, row, strict=True) if v != null}} for row in rows))
    for log in (flat, nested):
        assert read("canvas", log, timezone="America/Chicago") == (
            [["bio", "5", "quizzes", "quiz 9", 0]],
            {"no offering": 1, "no learner": 1},
        )


def test_xapi(read):
    course = {"id": "bio", "definition": {"type": "http://adlnet.gov/expapi/activities/course"}}
    played = {
        "actor": {"mbox": "mailto:a@example.edu"},
        "verb": {"id": "https://w3id.org/xapi/video/verbs/played"},
        "object": {"id": "v1", "definition": {"type": "https://w3id.org/xapi/video/activity-type/video"}},
        "context": {"contextActivities": {"parent": [{"id": "unit-1"}], "grouping": [course]}},
        "stored": "2023-09-06T01:00:00+02:00",
    }
    voiding = played | {"verb": {"id": "http://adlnet.gov/expapi/verbs/voided"}}
    for log in (lines(played, voiding), json.dumps({"statements": [played, voiding]}, indent=1)):
        assert read("xapi", log) == ([["bio", "a@example.edu", "video", "v1", 1]], {"no resource": 1})


@pytest.mark.parametrize("items", [False, True])
def test_sums_equal_a_plain_groupby(request, items):
    pick = np.random.default_rng(0).choice
    choices = {
        "offering": ["a", "b"],
        "learner": list("xyz"),
        "resource": ["page", "file", "quiz"],
        "item": ["i", "j"],
        "day": range(-3, 6),
        "count": [1, 4],
    }
    log = pd.DataFrame({name: pick(values, 400) for name, values in choices.items()})
    log.loc[400] = ["a", "late", "wiki", "k", 5, 1]
    data = request.getfixturevalue("institution")(
        {"e": log.to_csv(index=False)}, events="e", resources={"content": ["Page", "file"]}
    )
    plain = log.replace({"page": "content", "file": "content"}).query("offering == 'a' and day < 4")
    expected = plain.groupby(["offering", "learner", "resource", *["item"] * items, "day"])["count"].sum()
    found = data.events(["a"], before=4, items=items)
    assert found.to_numpy().tolist() == expected.reset_index().to_numpy().tolist()
    assert list(found.resource.cat.categories) == ["content", "quiz"]


def test_without_a_start_day_zero_is_a_learners_first_visit(request):
    log = "offering,learner,resource,time\na,teacher,page,2023-06-01\na,1,page,2023-09-04\na,1,page,2023-09-06\n"
    contents = {"e": log, "o": "offering,learner,outcome\na,1,\n"}
    data = request.getfixturevalue("institution")(
        contents, events="e", outcomes="o", target={"at_risk": "Fail"}
    )
    assert list(data.events().day) == [0, 2, -95]


def events_of(request, contents, **entry):
    data = request.getfixturevalue("institution")(contents, events={"file": list(contents), **entry})
    return data.events().groupby("learner")["count"].sum().to_dict(), data.reports["events"]


def moodle_log(
    *rows, header="Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP"
):
    """Rows of the actor's name, the affected user's, and a description."""
    cells = [
        ["14/09/24, 10:00", actor, affected, "Quiz: Q", "Quiz", "Seen", text, "web", ""]
        for actor, affected, text in rows
    ]
    return {"logs_bio_20241001-1200.csv": delimited([header.split(","), *cells])}


ANN, BO = (
    ("Ann", "-", "The user with id '5' viewed the course with id '2'."),
    ("Bo", "Bo", "The user with id '6' has started it."),
)


def test_moodle_credits_the_actor_whatever_the_wording(request):
    log = moodle_log(
        *(ANN, BO),
        ("Ann", "-", "Handed in a paper"),
        ("Ann", "Bo", "The user with id '6' was sent a message."),
        ("Tess", "Bo", "The user with id '6' completed the course with id '2'."),
        ("-", "-", "The user with id '6' has been awarded the badge with id '1'."),
        ("Tess als Bo", "-", "The user with id '6' viewed the page."),
    )
    assert events_of(request, log, format="moodle")[0] == {"5": 3, "6": 1, "Tess": 1}


def test_namesakes_are_never_merged(read):
    log = moodle_log(ANN, ("Ann", "-", "The user with id '7' viewed it."), ("Ann", "-", "Handed in a paper"))
    rows, _ = read("moodle", *log.values(), *log)
    assert [row[1] for row in rows] == ["5", "7", "Ann"]
    with pytest.raises(AtlasError, match="share a name"):
        read("moodle", *log.values(), *log, roster="offering,learner,outcome\nbio,Ann,\n")


@pytest.mark.parametrize(
    "header",
    [
        "Heure,Nom complet,Utilisateur touché,Contexte de l'événement,Composant,Nom,Description,Origine,Adresse IP",
        "Czas,Pełna nazwa,Dotyczy,Kontekst,Składnik,Nazwa zdarzenia,Opis,Źródło,Adres IP",
    ],
)
def test_moodle_in_any_language(tmp_path, header):
    data = open_institution(draft(tmp_path, moodle_log(ANN, BO, header=header))[1])
    assert data.events().to_numpy().tolist() == [["bio", learner, "Quiz", 0, 1] for learner in "56"]


def test_a_site_wide_log_is_never_one_offering(request):
    log = moodle_log(ANN, ("Bo", "-", "The user with id '6' viewed the course with id '3'."))
    with pytest.raises(AtlasError, match="several courses"):
        events_of(request, log, format="moodle", constants={"offering": "bio"})


def test_a_file_name_matches_the_offering_that_moodle_made_it_from(read):
    (log,) = moodle_log(ANN).values()
    roster = "offering,learner,outcome\nbio,9,\nR&D: 2024/25,5,\n"
    assert read("moodle", log, "logs_RD 202425_20241001-1200 (1).csv", roster)[0][0][:2] == [
        "R&D: 2024/25",
        "5",
    ]


def test_canvas_tsv_has_no_quoting_and_pings_are_not_study(request):
    names = "timestamp user_id course_id user_agent web_application_controller web_application_action"
    rows = [names.split()] + [
        ["2024-09-14T10:00:00Z", user, "7", agent, "courses", action]
        for user, agent, action in [("1", '"Odd', "show"), ("2", 'Odd"', "show"), ("3", "Usual", "ping")]
    ]
    counts, report = events_of(request, {"log": "\n".join(map("\t".join, rows))}, format="canvas")
    assert counts == {"1": 1, "2": 1} and list(report["lost"].values()) == [1]


def test_a_json_key_may_come_late(request):
    visit = {
        "timestamp": "2024-09-14T10:00:00Z",
        "user_id": 1,
        "course_id": 7,
        "web_application_controller": "x",
    }
    log = lines(*[{"value": visit}] * 3000, {"value": visit | {"real_user_id": 9}})
    assert events_of(request, {"log": log}, format="canvas")[0] == {"1": 3000}


def test_the_course_is_found_among_any_number_of_parents(read):
    course = {"id": "bio", "definition": {"type": "https://w3id.org/xapi/cmi5/activitytype/course"}}
    statement = {
        "actor": {"mbox": "a"},
        "verb": {"id": "did"},
        "object": {"id": "q"},
        "timestamp": "2023-09-04",
    }
    parents = [course, [*({"id": f"unit {n}"} for n in range(9)), course]]
    rows, _ = read(
        "xapi", lines(*(statement | {"context": {"contextActivities": {"parent": p}}} for p in parents))
    )
    assert rows == [["bio", "a", "did", "q", 0]]


@pytest.mark.parametrize("kind", ["course-offering", "programme"])
def test_a_quiz_among_the_parents_is_not_the_course(read, kind):
    def typed(name, kind):
        return {"id": name, "definition": {"type": f"https://example.edu/types/{kind}"}}

    context = {"contextActivities": {"parent": typed("quiz", "assessment"), "grouping": typed("bio", kind)}}
    statement = {"actor": {"mbox": "a"}, "verb": {"id": "did"}, "object": {"id": "q"}, "context": context}
    assert read("xapi", lines(statement | {"timestamp": "2023-09-04"}))[0] == [["bio", "a", "did", "q", 0]]


def test_caliper(read):
    event = {"type": "ViewEvent", "action": "Viewed", "eventTime": "2023-09-05T02:00:00.000Z"}
    whole = {"actor": {"id": "urn:user:1", "type": "Person"}, "object": {"id": "p", "type": "Page"}}
    records = [
        event | whole | {"group": {"id": "team", "type": "Group", "subOrganizationOf": {"id": "bio"}}},
        event | {"actor": "urn:user:2", "object": "p", "group": "bio"},
        event | {"actor": {"id": "grader", "type": "SoftwareApplication"}, "object": "p", "group": "bio"},
    ]
    for log in (lines(*records), json.dumps({"sensor": "s", "data": records})):
        rows, _ = read("caliper", log, roster="offering,learner,outcome\nbio,1,\n")
        assert rows == [["bio", "1", "Page", "p", 1], ["bio", "2", "View", "p", 1]]


@pytest.mark.parametrize(
    ("log", "resource"),
    [
        ("OrgUnitId,UserId,Timestamp,Source\n7,5,2024-09-14T10:00:00.0000000Z,Pulse", "course"),
        ("AttemptId,QuizId,UserId,OrgUnitId,TimeStarted\n1,3,5,7,2024-09-14T10:00:00Z", "quiz"),
        (
            "PK1,EVENT_TYPE,USER_PK1,COURSE_PK1,TIMESTAMP\n1,DISCUSSION_REPLY,5,7,14-SEP-24\n2,LOGOUT,5,,14-SEP-24",
            "discussion",
        ),
    ],
)
def test_brightspace_and_blackboard(tmp_path, log, resource):
    data = open_institution(draft(tmp_path, {"log.csv": log})[1])
    assert data.events().to_numpy().tolist() == [["7", "5", resource, 0, 1]]


GOOD = "a,1,quiz,2024-03-14 10:00\n"
BAD = [
    "a,1,quiz,2024-02-31 10:00\n",
    "a,1,quiz\n",
    "a,,quiz,2024-03-14 10:00\n",
    "a,1,quiz,1970-01-01 00:00\n",
]


@pytest.mark.parametrize("quoted", ["", 'a,1,"two\nlines",2024-03-14 10:00\n'])
def test_a_few_bad_lines_are_counted_and_shown(request, quoted):
    log = "offering,learner,resource,time\n" + GOOD + "".join(BAD) + GOOD * 9 + quoted
    counts, report = events_of(request, {"log": log})
    assert counts == {"1": 10 + bool(quoted)} and report["lost"] == {"unreadable": 4}
    text, problems = check(str(request.getfixturevalue("tmp_path") / "i.yml"))
    assert not problems and "log, line 3: time is" in text and "log, line 4: 3 cells" in text


@pytest.mark.parametrize(("good", "bad", "refused"), [(1000, 10, False), (1000, 11, True), (2, 2, True)])
def test_past_one_in_a_hundred_a_log_is_refused(request, good, bad, refused):
    with pytest.raises(AtlasError, match="may lose only 1%") if refused else nullcontext():
        assert events_of(request, {"log": "offering,learner,resource,time\n" + GOOD * good + BAD[0] * bad})[
            0
        ] == {"1": good}


def test_a_count_that_is_none_is_a_bad_line(request):
    rows = [f"a,1,quiz,0,{count}" for count in ("#REF!", "", "-1", "2", "3.0", '"1,200"', "1")]
    counts, report = events_of(request, {"log": "\n".join(["offering,learner,resource,day,count", *rows])})
    assert counts == {"1": 1206} and report["lost"] == {"unreadable": 3}


def test_cut_json_lines_are_counted(request):
    line = lines(
        {"name": "play_video", "context": {"course_id": "bio", "user_id": 1}, "time": "2024-03-14T09:00:00"}
    )
    counts, report = events_of(request, {"log": line + line[:40] + "\n" + line[:-2] + ",}"}, format="openedx")
    assert counts == {"1": 2} and report["lost"] == {"unreadable": 1}


@pytest.mark.parametrize(
    "cuts", [[(0, 150), (0, 300), (0, 400)], [(0, 250), (120, 400)], [(0, 201), (201, 400)], [(0, 400)] * 2]
)
@pytest.mark.parametrize("timed", [True, False])
def test_overlap_between_files_counts_once_and_repeats_within_one_stay(request, cuts, timed):
    rng = np.random.default_rng(0)
    minutes = np.sort(rng.integers(20 * 1440, size=200)).repeat(2)
    log = pd.DataFrame(
        {"offering": "a", "learner": rng.choice(list("uvwxyz"), 200).repeat(2), "resource": "quiz"}
    )
    log["item"] = rng.integers(30, size=200).repeat(2)
    log["time"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(
        minutes if timed else minutes // 1440 * 1440, "min"
    )
    cuts = [(start + start % 2, stop + stop % 2) for start, stop in cuts]  # never between two copies of a row
    contents = {f"{n}.csv": log[start:stop].to_csv(index=False) for n, (start, stop) in enumerate(cuts)}
    counts, report = events_of(request, contents)
    assert counts == log.learner.value_counts().to_dict()
    assert report["repeated"] == sum(stop - start for start, stop in cuts) - 400


@pytest.mark.parametrize("coarse", ["2024-03-01 10:15", "2024-03-01"])
def test_downloads_overlap_though_one_has_lost_its_seconds_or_its_times(request, coarse):
    head = "offering,learner,resource,time\n"
    contents = {
        "1": head + "a,1,quiz,2024-03-01 10:15:07\na,1,quiz,2024-03-01 10:15:41\n",
        "2": head + f"a,1,quiz,{coarse}\n" * 2 + "a,2,quiz,2024-03-02\n",
    }
    assert events_of(request, contents)[0] == {"1": 2, "2": 1}


def test_a_later_download_may_have_renamed_an_item_or_raised_a_count(request):
    head = "offering,learner,resource,item,day,count\n" + "a,1,quiz,Q,0,1\na,1,quiz,Q,1,1\n"
    contents = {
        "1": head + "a,2,page,Old,1,2\na,3,page,P,2,3\n",
        "2": head + "a,2,page,New,1,2\na,3,page,P,2,5\na,3,page,P,3,1\n",
    }
    assert events_of(request, contents)[0] == {"1": 2, "2": 2, "3": 6}


def test_parts_of_one_export_by_day_add_up(request):
    head = "offering,learner,resource,day\n"
    contents = {
        "1": head + "a,1,quiz,0\na,2,quiz,0\na,3,quiz,0\n",
        "2": head + "a,3,quiz,0\na,4,quiz,0\na,5,quiz,0\n",
    }
    assert events_of(request, contents)[0] == {"1": 1, "2": 1, "3": 2, "4": 1, "5": 1}
