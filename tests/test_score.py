"""`courseatlas score` on a small simulated log, as an advising office would meet it."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from browsers import browser, visit  # noqa: F401

from courseatlas import AtlasError, cli
from courseatlas import score as score_module
from courseatlas.inputs import simulated_log
from courseatlas.inputs.draft import draft_settings
from courseatlas.inputs.institution import open_institution
from courseatlas.learners.metrics import auc
from courseatlas.score import score, score_institution

# ruff: noqa: F811
LAST, RUNNING = "spring-2024", "fall-2024"
MARKUP = "</td><script>window.ran=1</script><img src=x> {{ 1 + 1 }}"


@pytest.fixture(scope="module")
def log():
    return simulated_log.simulate_log(learners=400)


def settings_file(folder, tables, **more):
    folder.mkdir(exist_ok=True)
    for name, rows in tables.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    settings = {name: f"{name}.csv" for name in tables} | {"target": {"at_risk": ["Fail", "Withdrawn"]}}
    (folder / "my.yml").write_text(yaml.safe_dump(settings | {"name": "Test"} | more))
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
    assert list(rows) == ["offering", "learner", "risk", "reasons", "name", "rank", "change"]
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
        assert text.count("|") <= 2 and ("no activity so far" not in text or not days)
        truths = {
            r"no activity for (\d+)": 27 - max(days, default=0),
            r"active on (\d+)": sum(d >= 0 for d in days),
        }
        for pattern, truth in truths.items():
            for stated in re.findall(pattern, text):
                assert int(stated) == truth
                checked += 1
    assert checked > 25


def test_a_lost_quiz_log_is_reported_and_survived(data, scored, monkeypatch, tmp_path):
    monkeypatch.setattr(simulated_log, "QUIZ_LOG_LOST", 1000)
    intact = score(settings_file(tmp_path, simulated_log.simulate_log(learners=400)), 4, [LAST])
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


def test_change_is_last_weeks_rank_less_this_weeks(data, scored):
    now, before = scored[0].set_index("learner"), score_institution(data, 3, [LAST])[0].set_index("learner")
    assert now["rank"].tolist() == list(range(1, len(now) + 1))
    assert (
        now["change"].tolist() == (before["rank"].reindex(now.index).astype("Int64") - now["rank"]).tolist()
    )
    assert score_institution(data, 1, [LAST])[0]["change"].isna().all()
    assert re.search(r"backtest on held-out offerings.* better in 3 of 3", scored[1][0])


def test_a_model_of_noise_gives_way_to_the_rule(log, tmp_path):
    roster = log["outcomes"].copy()
    past = roster["offering"] != RUNNING
    roster.loc[past, "outcome"] = np.random.default_rng(0).permutation(roster.loc[past, "outcome"])
    rows, notes = score(settings_file(tmp_path, log | {"outcomes": roster}), 4, [])
    assert rows["risk"].isna().all() and "no clearly better model" in notes[-1]


def test_two_missing_weeks_are_named_and_not_held_against_anyone(log, data, tmp_path):
    events = log["events"].query("offering != 'fall-2023' or not 14 <= day < 28")
    rows, notes = score(settings_file(tmp_path, log | {"events": events}), 5, ["fall-2023"])
    whole, truth = score_institution(data, 5, ["fall-2023"])[0], data.roster.set_index("learner")["at_risk"]
    assert (
        "all but empty on days 14 to 27" in notes[-1] and not rows["reasons"].str.contains(r"\d days").any()
    )
    assert rows["risk"].mean() == pytest.approx(whole["risk"].mean(), abs=0.01)
    assert auc(truth[rows["learner"]], rows["risk"]) > auc(truth[whole["learner"]], whole["risk"]) - 0.05


def test_a_last_week_of_one_event_is_refused(log, tmp_path):
    events = log["events"].query("offering != @RUNNING or day < 21")
    stray = log["events"].query("offering == @RUNNING and day == 27").head(1)
    with pytest.raises(AtlasError, match="all but empty from day 21"):
        score(settings_file(tmp_path, log | {"events": pd.concat([events, stray])}), 4, [])


def test_missing_submissions_give_the_list_of_the_log_alone(log, tmp_path):
    work = log["submissions"].query("offering != @RUNNING")
    rows, notes = score(settings_file(tmp_path / "a", log | {"submissions": work}), 5, [])
    alone, _ = score(
        settings_file(tmp_path / "b", {n: t for n, t in log.items() if n != "submissions"}), 5, []
    )
    assert "few or no submissions" in notes[-1]
    pd.testing.assert_frame_equal(rows[["learner", "risk"]], alone[["learner", "risk"]], atol=1e-3)


@pytest.mark.parametrize("others", ["", "Enrolled"])
def test_those_who_have_withdrawn_with_no_date_are_not_listed(log, tmp_path, others):
    roster = log["outcomes"].astype({"outcome": str})
    running = roster["offering"] == RUNNING
    gone = running & roster["left"].notna()
    roster.loc[running, "outcome"] = np.where(gone[running], "Withdrawn", others)
    roster.loc[running, "left"] = pd.NA
    rows, notes = score(settings_file(tmp_path, log | {"outcomes": roster}), 5, [RUNNING])
    assert gone.any() and not rows["learner"].isin(roster["learner"][gone]).any()
    assert f"left out {gone.sum()} who have withdrawn" in notes[0]


def test_leaving_without_a_grade_is_a_risk_once_the_others_have_grades(tmp_path):
    rows = [("old", "a", 70, "", ""), ("old", "b", 30, "", ""), ("old", "c", "", "Withdrawn", "")]
    rows += [("old", "d", "", "", 12), ("old", "e", "", "", ""), ("old", "f", "", "Deferred", 3)]
    rows += [("new", "a", "", "", ""), ("new", "b", "", "", 90)]
    roster = pd.DataFrame(rows, columns=["offering", "learner", "grade", "outcome", "left"])
    target = {"grade_below": 50, "not_at_risk": ["Deferred"]}
    found = open_institution(settings_file(tmp_path, {"outcomes": roster}, target=target)).roster["at_risk"]
    assert found.tolist() == [False, True, True, True, pd.NA, False, pd.NA, pd.NA]


def test_a_log_and_a_list_of_learners_are_enough(log, tmp_path):
    events = log["events"].query("offering == @RUNNING")
    events.to_csv(tmp_path / "log.csv", index=False)
    learners = pd.DataFrame(
        {"User ID": events["learner"].astype(str).unique(), "First name": "A", "Surname": "B"}
    )
    learners.to_csv(tmp_path / "class.csv", index=False)
    settings = tmp_path / "my.yml"
    settings.write_text(draft_settings([tmp_path / "log.csv", tmp_path / "class.csv"], settings))
    rows, notes = score(str(settings), 3, [])
    assert len(rows) == len(learners) and set(rows["name"]) == {"A B"} and "inactivity rule" in notes[0]


def test_outcomes_still_need_a_target(log, tmp_path):
    with pytest.raises(AtlasError, match="need a `target:`"):
        open_institution(settings_file(tmp_path, {"outcomes": log["outcomes"]}, target=None))


def test_background_is_used_only_when_asked_for(log, data, scored, tmp_path):
    roster, truth = log["outcomes"], data.roster.set_index("learner")["at_risk"]
    hint = np.random.default_rng(0).normal(roster["outcome"].isin(["Fail", "Withdrawn"]), 0.7)
    extra = {
        "gpa": [f"{3 - value:.2f}".replace(".", ",") for value in hint],
        "repeat": np.where(hint > 1, "Yes", "no"),
    }
    tables = log | {"outcomes": roster.assign(**extra)}
    assert score(settings_file(tmp_path, tables), 4, [LAST])[0].equals(scored[0])
    for columns, least in [(["gpa", "joined"], 0.05), (["repeat"], 0.02)]:
        rows, _ = score(settings_file(tmp_path, tables, background=columns), 4, [LAST])
        with_it, without = (auc(truth[each["learner"]], each["risk"]) for each in (rows, scored[0]))
        assert with_it > without + least


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"background": ["Study mode"], "audit_groups": ["study_mode"]}, "also an audit group"),
        ({"background": ["grade"]}, "tells the outcome"),
        (
            {"background": ["end"], "outcomes": {"file": "outcomes.csv", "columns": {"end": "left"}}},
            "tells the outcome",
        ),
        ({"background": ["gpa"]}, "no column 'gpa'"),
    ],
)
def test_background_that_is_refused(log, tmp_path, settings, message):
    with pytest.raises(AtlasError, match=message):
        open_institution(settings_file(tmp_path, {"outcomes": log["outcomes"]}, **settings))


@pytest.mark.parametrize("advisers", [[""], ["Ng", MARKUP, ""]])
def test_the_page(log, visit, tmp_path, advisers):
    roster = log["outcomes"].assign(name=MARKUP, adviser=np.resize(advisers, len(log["outcomes"])))
    absent = roster.query("offering == @RUNNING and left.isna()")["learner"].head(4)
    tables = {name: rows[~rows["learner"].isin(absent)] for name, rows in log.items() if "learner" in rows}
    settings = settings_file(tmp_path, log | tables | {"outcomes": roster}, contacts=20)
    lists = {}
    for week in (3, 4):
        cli.score(settings, week, tmp_path / f"{week}.html")
        page = visit(tmp_path / f"{week}.html")
        rows = page.locator("table.slipping tbody tr")
        lists[week] = dict(
            zip(
                rows.locator(".who small").all_inner_texts(),
                rows.locator(".news").all_inner_texts(),
                strict=True,
            )
        )

    assert (tmp_path / "4.html").stat().st_mode & 0o077 == 0
    assert page.locator("article").count() == page.locator("article .private").count() == len(advisers)
    assert page.evaluate("window.ran") is None and rows.locator(".who").first.inner_text().startswith(MARKUP)
    unseen = set(page.locator(".unseen small").all_inner_texts())
    assert unseen >= set(absent) and unseen.isdisjoint(lists[4])
    listed = score(settings, 4, [])[0]
    assert set(lists[4]) == set(listed["learner"][~listed["learner"].isin(unseen)].head(20))
    assert (
        {who for who, news in lists[4].items() if news == "New"} == lists[4].keys() - lists[3].keys() != set()
    )
    for row in rows.all():
        drawn = row.locator("svg").get_attribute("aria-label")
        assert set(re.findall(r"Active on \d+ of the last \d+ days", row.inner_text(), re.I)) <= {
            drawn,
            drawn.lower(),
        }
    if page.context.browser.browser_type.name == "chromium":  # only its PDF can be searched for pages
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf())) >= len(advisers) + 1
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_last_weeks_ranks_are_remembered_until_last_weeks_data_changes(log, tmp_path, monkeypatch):
    ranked, rank_offerings = [], score_module.rank_offerings

    def counting(cohorts, *others):
        ranked.append(cohorts[RUNNING].days // 7)
        return rank_offerings(cohorts, *others)

    monkeypatch.setattr(score_module, "rank_offerings", counting)
    events = log["events"]
    score(settings_file(tmp_path, log | {"events": events.query("offering != @RUNNING or day < 21")}), 3, [])
    remembered, _ = score(settings_file(tmp_path, log), 4, [])
    assert ranked == [3, 2, 4]
    assert remembered.equals(score(settings_file(tmp_path / "afresh", log), 4, [])[0])
    score(settings_file(tmp_path, log | {"events": events.query("day != 5")}), 4, [])
    assert ranked[-2:] == [4, 3] and len(ranked) == 7
