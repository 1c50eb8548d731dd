"""Cohorts, signals, reasons and `score`, on a class worked by hand and on a small simulated log."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml

from courseatlas import AtlasError
from courseatlas.inputs import simulated_log
from courseatlas.inputs.institution import open_institution
from courseatlas.learners.cohorts import Cohort, cohorts_at, ended_before, finished
from courseatlas.learners.drift import broken, lost_use
from courseatlas.learners.features import activity, coursework, pace, ranked
from courseatlas.learners.metrics import auc
from courseatlas.learners.reasons import reasons
from courseatlas.score import score, score_institution

LAST, RUNNING = "spring-2024", "fall-2024"


def class_of(visits, days=14):
    rows = [(who, "page", day // 7, day, 1) for who, seen in visits.items() for day in seen]
    return Cohort(
        days,
        pd.Index(list(visits)),
        pd.DataFrame(rows, columns=["learner", "resource", "item", "day", "count"]),
    )


FIVE = class_of({"a": [0, 2, 4, 7, 9, 13], "b": [1, 3, 8, 12], "c": [0, 8, 11], "d": [-2, 1], "e": []})


def test_a_cohort_holds_only_what_was_known():
    roster = pd.DataFrame(
        {"learner": list("abcd"), "joined": [13, 14, np.nan, 0], "left": [np.nan, np.nan, 13, 14]}
    )
    events = pd.DataFrame({"learner": list("aacx"), "day": [13, 14, 1, 1]})
    work = pd.DataFrame(
        {"learner": list("add"), "day": [1, 1, 14], "mark": [50, 60, 70], "returned": [13, 14, 14]}
    )
    cohort = cohorts_at(2, *(table.assign(offering="o") for table in (roster, events, work)))["o"]
    assert list(cohort.learners) == ["a", "d"]
    assert cohort.events["day"].tolist() == [13]
    assert cohort.submissions["mark"].fillna(-1).tolist() == [50, -1]


def test_only_offerings_that_had_ended_teach():
    names = ["ended", "ends that day", "undated", "early leavers only", "now"]
    ends = pd.to_datetime(["2024-01-14", "2024-01-15", None, "2024-01-01", "2024-01-02"])
    offerings = pd.DataFrame({"start": pd.Timestamp("2024-01-01"), "end": ends}, names)
    roster = pd.DataFrame({"offering": [*names, names[3]], "at_risk": [True] * 5 + [None], "left": np.nan})
    roster.loc[3, "left"] = 2
    assert names[3] not in finished(roster)
    assert ended_before("now", 2, roster, offerings) == ["ended"]


def test_signals_by_hand():
    measured = activity(FIVE).join(pace(FIVE))
    assert measured["active days"].tolist() == [6, 4, 3, 1, 0]
    assert measured["idle days"].tolist() == [0, 1, 2, 12, np.inf]
    assert measured["longest gap"].tolist() == [3, 4, 7, 12, 14]
    assert measured["coverage"].tolist() == pytest.approx([1.4, 1.4, 1.4, 1.0, 0])
    assert ranked(pd.DataFrame({"x": [5, 9, np.nan]}))["x"].tolist() == [-0.25, 0.25, 0]
    assert (coursework(FIVE) == 0).all(axis=None)


def test_reasons_by_hand():
    work = pd.DataFrame(
        {"learner": list("abce"), "assessment": "essay", "day": 3, "mark": [80, 40, 70, np.nan]}
    )
    assert reasons(Cohort(14, FIVE.learners, FIVE.events, work)).to_dict() == {
        "a": "",
        "b": "average mark 40; the class median is 70",
        "c": "",
        "d": "no activity for 12 days; the class median is 2"
        " | handed in 0 of 1 assessments that most of the class did; the class median is 1"
        " | active on 1 of the last 14 days; the class median is 4",
        "e": "opened 0 of 2 items that most of the class opened; the class median is 2"
        " | no activity for 10 days; the class median is 2"
        " | active on 1 of the last 14 days; the class median is 4",
    }
    assert reasons(FIVE)["e"] == "no activity so far"


def test_lost_use_by_hand():
    before, after = np.array([[1, 1, 0], [5, 1, 0]]), np.array([[1, 0, 9], [1, 2, 9]])
    assert (lost_use(before, after), lost_use(after, after), lost_use(before, 0 * after)) == (0.25, 0, 1)


def test_a_break_is_silence_while_the_class_works():
    pages = class_of({who: range(28) for who in range(10)}, 28)
    both = Cohort(28, pages.learners, pd.concat([pages.events, pages.events.assign(resource="quiz")]))
    assert broken(both) == {}
    assert broken(both.without(["quiz"], since=17)) == {"quiz": 17}
    assert broken(both.without(["quiz", "page"], since=17)) == {}


@pytest.fixture(scope="module")
def log():
    return simulated_log.simulate_log(learners=200)


def settings_file(folder, tables):
    folder.mkdir(exist_ok=True)
    for name, rows in tables.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    settings = {name: f"{name}.csv" for name in tables} | {"target": {"at_risk": ["Fail", "Withdrawn"]}}
    (folder / "my.yml").write_text(yaml.safe_dump(settings | {"name": "Test"}))
    return str(folder / "my.yml")


@pytest.fixture(scope="module")
def data(log, tmp_path_factory):
    folder = tmp_path_factory.mktemp("log")
    return open_institution(settings_file(folder, log), folder)


@pytest.fixture(scope="module")
def scored(data):
    return score_institution(data, 4, [LAST])


def test_the_running_offering_is_scored_by_default(data):
    rows, _ = score_institution(data, 4, [])
    roster = data.roster.query("offering == @RUNNING and not left < 28 and not joined >= 28")
    assert list(rows) == ["offering", "learner", "risk", "reasons"]
    assert sorted(rows["learner"]) == sorted(roster["learner"])
    assert rows["risk"].is_monotonic_decreasing and rows["risk"].between(0, 1).all()


def test_the_future_changes_no_score(log, scored, tmp_path):
    events, roster, work = (log[name].copy() for name in ("events", "outcomes", "submissions"))
    later = events["day"] >= 28
    events = pd.concat([events[~later], events[later].iloc[::3].assign(resource="a new kind")])
    roster.loc[~(roster["left"] < 28), "left"] = np.resize(
        [28, np.nan, np.nan], (~(roster["left"] < 28)).sum()
    )
    ours = roster["offering"] == LAST
    roster.loc[ours, ["outcome", "grade"]] = roster.loc[ours, ["outcome", "grade"]].to_numpy()[::-1]
    work.loc[work["returned"] >= 28, "mark"] = 1
    work = work[(work["day"] < 28) | (np.arange(len(work)) % 2 == 0)]
    changed = log | {"events": events, "outcomes": roster, "submissions": work}
    rows, notes = score(
        settings_file(tmp_path, {name: t.iloc[::-1] for name, t in changed.items()}), 4, [LAST]
    )
    pd.testing.assert_frame_equal(rows, scored[0], check_exact=True)
    assert notes == scored[1]


def test_reasons_are_true(log, scored):
    seen = pd.concat([log["events"], log["submissions"]]).query("offering == @LAST and day < 28")
    checked = 0
    for learner, text in scored[0][["learner", "reasons"]].to_numpy():
        days = set(seen.loc[seen["learner"] == learner, "day"])
        assert text.count("|") <= 2 and ("no activity so far" in text) == (not days)
        truths = {
            r"no activity for (\d+)": 27 - max(days, default=0),
            r"active on (\d+)": sum(d >= 0 for d in days),
        }
        for pattern, truth in truths.items():
            for stated in re.findall(pattern, text):
                assert int(stated) == truth
                checked += 1
    assert checked > 50


def test_a_lost_quiz_log_is_reported_and_survived(data, scored, monkeypatch, tmp_path):
    monkeypatch.setattr(simulated_log, "QUIZ_LOG_LOST", 1000)
    intact = score(settings_file(tmp_path, simulated_log.simulate_log(learners=200)), 4, [LAST])
    truth = data.roster.set_index("learner")["at_risk"]
    lost, whole = (auc(truth[rows["learner"]], rows["risk"]) for rows, _ in (scored, intact))
    assert whole > 0.65 and lost - 0.5 >= 0.9 * (whole - 0.5)
    assert "'quiz' went silent on day 17" in scored[1][-1] and "quiz" not in str(intact[1])


def test_a_resource_that_was_never_logged_is_reported(log, tmp_path):
    events = log["events"].query("offering != @RUNNING or resource != 'lecture'")
    _, notes = score(settings_file(tmp_path, log | {"events": events}), 2, [])
    assert "'lecture' has no events" in notes[-1]


def test_with_no_past_the_rule_ranks_and_says_so(data, log):
    rows, notes = score_institution(data, 2, ["fall-2022"])
    active = log["events"].query("0 <= day < 14").groupby("learner")["day"].nunique()
    assert active.reindex(rows["learner"], fill_value=0).is_monotonic_increasing
    assert rows["risk"].isna().all() and rows["reasons"].str.startswith("inactivity rule, rank").all()
    assert "no probability" in notes[0]


@pytest.mark.parametrize(
    ("week", "offerings", "message"),
    [
        (7, [], "the log ends on day 41; the last full week is 6"),
        (4, ["fall-2042"], "no offering 'fall-2042'"),
    ],
)
def test_refusals_name_the_cause(data, week, offerings, message):
    with pytest.raises(AtlasError, match=message):
        score_institution(data, week, offerings)


@pytest.mark.parametrize(("absent", "message"), [("outcomes", "needs a roster"), ("events", "needs a log")])
def test_a_missing_table_is_named(log, tmp_path, absent, message):
    tables = {name: log[name].head(150) for name in ("events", "outcomes") if name != absent}
    with pytest.raises(AtlasError, match=message):
        score(settings_file(tmp_path, tables), 4, ["fall-2022"])


def test_the_campus_edition_finds_what_was_planted(campus_run):
    results = json.loads((campus_run / "summary.json").read_text())["results"]
    assert results["r2_kappa"]["high"] < results["r1_kappa"]["low"] and results["r2_recovery"]["low"] > 0.2
    assert 0.78 < results["alert_auc"]["value"] < 0.92 and results["alert_gain"]["low"] > 0
    assert results["alert_calibration_error"]["value"] < 0.08
    assert abs(results["ngram_gain"]["value"]) < 0.03
