"""A simulated online course: learners with habits, what they click, and how they fare."""

import numpy as np
import pandas as pd
from scipy.special import expit

STARTS = ["2022-09-05", "2023-02-06", "2023-09-04", "2024-02-05", "2024-09-02"]  # Mondays
WEEKS = 13
DAYS = np.arange(7 * WEEKS)
DUE = np.array([13, 27, 41, 55, 69, 83])
MARKING_DAYS = 7
QUIZ_LOG_LOST = 17  # in the last finished offering
TODAY = 42  # of the running offering
Tables = dict[str, pd.DataFrame]


def simulate_log(seed: int = 0, learners: int = 1_000) -> Tables:
    """The events, outcomes, submissions and offerings tables, with about `learners` per offering."""
    rng = np.random.default_rng([seed, 1])
    starts = pd.to_datetime(STARTS)
    names = [f"{'fall' if start.month > 6 else 'spring'}-{start.year}" for start in starts]
    runs = [_offering(rng, round(learners * rng.uniform(0.9, 1.1))) for _ in names]
    runs[-2]["events"] = runs[-2]["events"].query(f"resource != 'quiz' or day < {QUIZ_LOG_LOST}")
    runs[-1] = _so_far(runs[-1])
    tables = {}
    for table in runs[0]:
        parts = [
            run[table].assign(learner=f"L{n + 1}" + run[table].learner.astype(str).str.zfill(6))
            for n, run in enumerate(runs)
        ]
        tables[table] = pd.concat(parts, keys=names, names=["offering"]).reset_index(0).reset_index(drop=True)
    ends = starts + pd.Timedelta(days=len(DAYS) - 1)
    offerings = {"offering": names, "course": "Reasoning with Data", "start": starts, "end": ends}
    return tables | {"offerings": pd.DataFrame(offerings)}


def _offering(rng: np.random.Generator, n: int) -> Tables:
    # Traits are columns, so that they broadcast over days and weeks.
    diligence, aptitude, sociability = rng.normal(size=(3, n, 1))
    aptitude = 0.3 * diligence + 0.95 * aptitude
    crams, part_time, late, absent = rng.random((4, n, 1)) < np.reshape([0.3, 0.35, 0.08, 0.05], (4, 1, 1))
    joined = np.where(late, rng.integers(1, 12, (n, 1)), -rng.integers(1, 40, (n, 1)))

    # Life gets in the way for weeks at a time, and a bad week is when people give up.
    mood = rng.normal(0, 0.55, (n, WEEKS))
    for week in range(1, WEEKS):
        mood[:, week] += 0.6 * mood[:, week - 1]
    drive = (diligence + mood).repeat(7, axis=1)
    gives_up = rng.random(drive.shape) < expit(-6.1 - 0.7 * drive - 0.3 * aptitude + 0.7 * (DAYS < 21))
    stopped = np.where(absent, 0, (gives_up.cumsum(axis=1) == 0).sum(axis=1, keepdims=True))
    present = (joined <= DAYS) & (stopped > DAYS)

    weekday = DAYS % 7
    routine = rng.normal(0, 0.7, (n, 7))[:, weekday] + np.where(part_time, 0.7, -0.3) * (weekday >= 5)
    deadline = np.where(crams, 0.45, 0.08) * (weekday - 3)
    season = rng.normal(0, 0.15) - DAYS / 150
    studies = present & (rng.random(drive.shape) < expit(-0.4 + 0.7 * drive + routine + deadline + season))
    appetite = rng.lognormal(0, 0.5, (3, n, 1))
    rates = {
        "lecture": 1.8 * appetite[0],
        "forum": 0.35 * appetite[1] * np.exp(sociability),
        "quiz": 0.9 * appetite[2] * np.exp(0.3 * diligence + 0.2 * aptitude) * (0.6 + weekday / 7),
    }
    events, covered = [], {}
    for resource, rate in rates.items():
        visits = rng.poisson(rate * studies)
        learner, day = (index.repeat(visits[visits > 0]) for index in visits.nonzero())
        behind = rng.poisson(0.3 * np.exp(-0.6 * drive[learner, day]))
        unit = (day // 7 - behind).clip(0)
        covered[resource] = np.zeros((n, WEEKS))
        np.add.at(covered[resource], (learner, unit), 1)
        parts = 1 if resource == "quiz" else 3
        items = [f"{resource}-{week + 1:02}{part}" for week in range(WEEKS) for part in "abc"[:parts]]
        item = np.array(items)[unit * parts + rng.integers(parts, size=len(day))]
        events.append(pd.DataFrame({"learner": learner, "day": day, "resource": resource, "item": item}))

    # Marks follow aptitude and how much of the material was studied.
    learned = 1 - np.exp(-0.3 * covered["lecture"] - 0.5 * covered["quiz"])
    skill = 0.2 + 0.6 * aptitude + 1.7 * learned
    day = (
        DUE
        - rng.poisson(np.where(crams, 0.3, 2), (n, len(DUE)))
        + rng.poisson(0.4 * np.exp(-drive[:, DUE] / 2))
    )
    handed_in = (joined <= day) & (day < stopped) & (rng.random(day.shape) < expit(2.8 + 0.9 * drive[:, DUE]))
    marks = (100 * expit(skill[:, DUE // 7] + rng.normal(0, 0.5, day.shape))).round()
    exam = expit(skill.mean(axis=1) + rng.normal(0, 0.6, n)) * (stopped[:, 0] == len(DAYS))
    quizzes = (expit(skill + 0.5) * (covered["quiz"] > 0)).mean(axis=1)
    grade = (20 * quizzes + 0.5 * (marks * handed_in).mean(axis=1) + 30 * exam).round()

    # Only some of those who stop say so, and they take their time.
    left = np.maximum(stopped, joined)[:, 0] + rng.geometric(0.08, n)
    withdrew = (left < len(DAYS)) & (rng.random(n) < 0.6)
    learner, task = handed_in.nonzero()
    return {
        "events": pd.concat(events)
        .groupby(["learner", "day", "resource", "item"])
        .size()
        .reset_index(name="count"),
        "outcomes": pd.DataFrame(
            {
                "learner": np.arange(n),
                "grade": pd.array(grade, "Int64"),
                "outcome": np.select(
                    [withdrew, grade >= 85, grade >= 50], ["Withdrawn", "Distinction", "Pass"], "Fail"
                ),
                "joined": joined[:, 0],
                "left": pd.Series(left, dtype="Int64").where(withdrew),
                "study_mode": np.where(part_time[:, 0], "part-time", "full-time"),
            }
        ),
        "submissions": pd.DataFrame(
            {
                "learner": learner,
                "assessment": [f"assignment-{number + 1}" for number in task],
                "day": day[handed_in],
                "mark": pd.array(marks[handed_in], "Int64"),
                "returned": pd.array(np.maximum(day, DUE)[handed_in] + MARKING_DAYS, "Int64"),
            }
        ),
    }


def _so_far(run: Tables) -> Tables:
    """An offering as the platform shows it while it runs."""
    roster, work = run["outcomes"], run["submissions"].query(f"day < {TODAY}")
    work.loc[work.returned >= TODAY, ["mark", "returned"]] = pd.NA
    roster = roster.assign(
        grade=roster.grade.shift(len(roster)), outcome="", left=roster.left[roster.left < TODAY]
    )
    return {"events": run["events"].query(f"day < {TODAY}"), "outcomes": roster, "submissions": work}
