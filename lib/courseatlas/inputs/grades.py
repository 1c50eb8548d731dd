"""How each attempt at a course ended."""

import re

import numpy as np
import pandas as pd

from courseatlas.inputs.cleaning import SIDE_SECTIONS, among, apply_rules, failures, keys, withdrawals
from courseatlas.inputs.grids import plain
from courseatlas.inputs.settings import PassMark, Settings
from courseatlas.inputs.statuses import WORDS, place
from courseatlas.inputs.values import numbers_among

# Of two results for one course in one term, the earlier in this list is the attempt's.
RESULTS = ["failed", "passed", "withdrew", "unknown", "pending"]


def withdrew(rows: pd.DataFrame, settings: Settings) -> np.ndarray:
    """Which rows left a course after the time for dropping it, by their grade or their status."""
    rules, early = settings.rules, set(map(plain, WORDS["never_attempted"]))
    grades = [grade for grade in withdrawals(rows, rules) if plain(grade) not in early]
    statuses = rows.status.cat.categories if "status" in rows else []
    left = [
        status
        for status, kept in place(statuses, rules.keep_statuses, rules.drop_statuses).items()
        if kept is False and re.search(WORDS["withdrew_pattern"], plain(status))
    ]
    return among(rows, "grade", grades) | among(rows, "status", left)


def results(rows: pd.DataFrame, settings: Settings) -> pd.Categorical:
    """One of RESULTS for each row. A grade is unknown if neither the settings nor custom say whether it passes."""
    grades = pd.Series(rows.grade.cat.categories if "grade" in rows else [], dtype=str)
    passing = grades.map(plain).astype(str).str.fullmatch(WORDS["passing_pattern"])
    if isinstance(settings.failing, PassMark):
        passing |= numbers_among(grades).notna()
    elif settings.failing != WORDS["failing_grades"]:
        passing[:] = True
    tests = {
        "withdrew": withdrew(rows, settings),
        "failed": failures(rows, settings.failing) | among(rows, "grade", WORDS["absent"]),
        "pending": among(rows, "grade", ["", *WORDS["pending_grades"]]) | ("grade" not in rows),
        "passed": among(rows, "grade", grades[passing]),
    }
    codes = np.select(list(tests.values()), [RESULTS.index(name) for name in tests], RESULTS.index("unknown"))
    return pd.Categorical.from_codes(codes, RESULTS)


def attempts(enrollments: pd.DataFrame, catalog: pd.DataFrame | None, settings: Settings) -> pd.DataFrame:
    """The cleaned rows, but with repeats and withdrawals kept, and each one's `result`.

    `resat` marks a failure that was made good in the same term.
    """
    rows = enrollments.assign(result=results(enrollments, settings))
    attempt, main = keys(rows, "student", "term", "course"), ~among(rows, "kind", SIDE_SECTIONS)
    rows["resat"] = (rows.result == "failed") & np.isin(attempt, attempt[main & (rows.result == "passed")])
    for column in {"grade", "status"} & set(rows):  # so that the rules keep the withdrawals
        blank = rows[column].cat.set_categories(rows[column].cat.categories.union([""]))
        rows[column] = blank.mask(rows.result == "withdrew", "")
    rows = rows.take(np.argsort(rows.result.cat.codes, kind="stable"))
    # Special topics stay whole: numbered by these rows' sizes, their parts could swap names.
    rules = settings.book_rules.model_copy(update={"repeats": "all", "special_topics": re.compile("")})
    return apply_rules(rows, catalog, rules)[0]
