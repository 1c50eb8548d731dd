"""Cohorts, features, reasons and the model, on classes worked by hand or made up."""

import json

import numpy as np
import pandas as pd
import pytest
from chapters import lift

from courseatlas.intervals import bootstrap
from courseatlas.learners.alerts import alert_features, backtest, predict_risk
from courseatlas.learners.cohorts import Cohort, cohorts_at, ended_before, finished
from courseatlas.learners.drift import broken, gaps, lost_use
from courseatlas.learners.features import activity, coursework, pace, ranked
from courseatlas.learners.metrics import auc, auc_estimate
from courseatlas.learners.reasons import reasons, telling_kinds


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
    work = pd.DataFrame({"learner": list("abce"), "assessment": "essay", "day": 3, "mark": [80, 40, 70, 75]})
    assert reasons(Cohort(14, FIVE.learners, FIVE.events, work)).to_dict() == {
        "a": "",
        "b": "mark 40 for essay; the class median is 72.5",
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


def test_a_gap_is_a_stretch_in_which_the_whole_log_is_silent():
    def gap_days(seen):
        return np.flatnonzero(gaps(class_of(dict.fromkeys(range(30), seen), 28))).tolist()

    assert gap_days([day for day in range(28) if not 5 <= day < 19]) == list(range(5, 19))
    assert gap_days(range(21)) == list(range(21, 28))
    assert gap_days(range(24)) == list(range(24, 28))
    assert gap_days([day for day in range(28) if day % 7 < 4]) == []  # long weekends
    assert gap_days(range(1, 28, 7)) == []  # a class that meets once a week
    assert not gaps(FIVE).any()


def test_a_gap_is_left_out_of_features_and_reasons():
    def seen(who, days):
        return [day for day in range(days) if day < 3 + who or who >= 8]

    whole = class_of({who: seen(who, 14) for who in range(40)}, 14)
    late = whole.events["day"] >= 7
    holed = Cohort(28, whole.learners, whole.events.assign(day=whole.events["day"] + 14 * late))
    pd.testing.assert_frame_equal(alert_features(holed), alert_features(whole))
    assert reasons(holed)[0].startswith("no activity for 11 logged days; the class median is 0")


def test_marks_are_compared_on_the_same_work():
    """Everyone passes a task that is marked 1, and a few have also had an essay back."""
    marks = [(who, "task", 1) for who in range(20)] + [(who, "essay", 100 - 10 * who) for who in range(8)]
    work = pd.DataFrame(marks, columns=["learner", "assessment", "mark"]).assign(day=3)
    everyone = class_of(dict.fromkeys(range(20), range(14)))
    found = reasons(Cohort(14, everyone.learners, everyone.events, work))
    assert found[found != ""].to_dict() == {
        6: "mark 40 for essay; the class median is 65",
        7: "mark 30 for essay; the class median is 65",
    }


def test_a_kind_of_reason_must_have_gone_with_risk():
    """Those who stop early fail. Those with the lowest marks do not."""
    visits = class_of({who: range(4 if who < 20 else 14) for who in range(100)})
    work = pd.DataFrame({"learner": range(100), "assessment": "quiz", "day": 3, "mark": range(100, 0, -1)})
    past = Cohort(14, visits.learners, visits.events, work)
    at_risk = pd.concat({"past": pd.Series(np.arange(100) < 25)})
    kinds = telling_kinds({"past": past}, at_risk)
    assert kinds == ["active days", "idle", "items"]
    assert "mark" in reasons(past)[99] and reasons(past, kinds)[99] == ""


def made_up(shares, size=400, weight=0.0, seed=0):
    """Offerings named course-number, in which risk falls with active days and, by `weight`, rises with a hint."""
    rng, index = np.random.default_rng(seed), pd.MultiIndex.from_product([shares, range(size)])
    index = index.set_names(["offering", "learner"])
    table = pd.DataFrame(rng.random((len(index), 23)) - 0.5, index).add_prefix("noise ")
    table = table.set_axis(["active days", "idle days", "hint", *table.columns[3:]], axis=1)
    latent = -3 * table["active days"] + weight * table["hint"] + rng.logistic(size=len(index))
    at_risk = latent.groupby("offering").transform(lambda v: v > v.quantile(1 - shares[v.name])).astype(bool)
    offerings = pd.DataFrame({"course": [name[0] for name in shares], "start": pd.Timestamp(0)}, list(shares))
    return table, at_risk, offerings


def test_an_offerings_mean_risk_is_its_courses_however_its_features_are_shifted():
    table, at_risk, offerings = made_up({"A1": 0.2, "A2": 0.2, "B1": 0.6, "B2": 0.6, "A3": 0.2, "B3": 0.6})
    present = table.loc[["A3", "B3"]] + 0.4
    risk = predict_risk(table.loc[["A1", "A2", "B1", "B2"]], at_risk, present, offerings)
    assert risk.groupby("offering").mean().tolist() == pytest.approx([0.2, 0.6], abs=0.04)


@pytest.mark.parametrize(
    ("names", "size", "weight", "new_course", "held_out", "trusted"),
    [
        (["A1", "A2"], 400, 4, False, "offerings", True),
        (["A1", "A2"], 400, 0, False, "offerings", False),
        (["A1", "B1"], 400, 4, True, "courses", True),
        (["A1"], 400, 8, False, "learners", True),
        (["A1"], 400, 8, True, "learners", False),
    ],
)
def test_the_backtest_wants_ground_for_the_model(names, size, weight, new_course, held_out, trusted):
    table, at_risk, offerings = made_up(dict.fromkeys(names, 0.4), size, weight)
    found = backtest(table, at_risk, offerings["course"], new_course)
    assert (found.held_out, found.trusted) == (held_out, trusted)


def test_delongs_interval_is_close_to_the_bootstraps():
    table, at_risk, _ = made_up({"A1": 0.4}, weight=3)
    rows = np.column_stack([at_risk, table["hint"] - table["active days"], (-table["active days"]).round(1)])
    resampled = bootstrap(rows, lambda r: auc(r[:, 0], r[:, 1]) - auc(r[:, 0], r[:, 2]))
    assert auc_estimate(*rows.T) == pytest.approx(resampled, abs=0.005)


def test_abroca_by_hand():
    """Members are ranked perfectly and the others at random, so the area between the curves is a half."""
    rng = np.random.default_rng(0)
    truth, member = rng.random((2, 20_000)) < 0.5
    rows = np.column_stack([truth, rng.random(20_000) + member * truth, member])
    assert lift(8, "abroca")(rows) == pytest.approx(0.5, abs=0.02)
    assert lift(8, "abroca")(np.column_stack([rows[:, :2], rng.permutation(member)])) < 0.02


def test_the_campus_edition_finds_what_was_planted(campus_run):
    results = json.loads((campus_run / "summary.json").read_text())["results"]
    assert results["r2_kappa"]["high"] < results["r1_kappa"]["low"] and results["r2_recovery"]["low"] > 0.2
    assert 0.78 < results["alert_auc"]["value"] < 0.92 and results["alert_gain"]["low"] > 0
    assert results["alert_calibration_error"]["value"] < 0.08
    assert abs(results["ngram_gain"]["value"]) < 0.03
