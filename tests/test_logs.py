"""Each platform's log maps onto the events table, and events are summed correctly."""

import json

import numpy as np
import pandas as pd
import pytest
from test_reading import delimited, institution  # noqa: F401

from courseatlas import AtlasError

STARTS = "offering,start\nbio,2023-09-04\n"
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
