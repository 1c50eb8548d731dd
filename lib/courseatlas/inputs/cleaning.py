"""The rules that turn a registrar's rows into the enrollments we learn from."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from courseatlas import AtlasError
from courseatlas.inputs.grids import in_use, plain
from courseatlas.inputs.settings import PassMark, Rules
from courseatlas.inputs.statuses import WORDS, place
from courseatlas.inputs.values import numbers_among
from courseatlas.inputs.wordings import pattern

FEWEST_COURSES, MOST_COURSES = 10, 12_000
SIDE_SECTIONS = ["lab", "laboratory", "discussion", "dis", "recitation", "rec", "tutorial", "tut"]


def among(rows: pd.DataFrame, column: str, values: Iterable[str]) -> np.ndarray:
    """Which rows hold one of the values in a column that may be absent."""
    if column not in rows:
        return np.zeros(len(rows), bool)
    names = rows[column].cat.categories
    return rows[column].isin(names[names.str.casefold().isin([v.casefold() for v in values])]).to_numpy()


def matching(rule: re.Pattern[str], texts: pd.Series) -> list[str]:
    """The index of the texts that match. An empty pattern turns its rule off."""
    search = pattern(rule.pattern).search
    return [str(name) for name, text in texts.items() if search(text)]


def keys(rows: pd.DataFrame, *columns: str) -> np.ndarray:
    """One integer per combination of values, which is quicker to compare than the columns."""
    key = np.zeros(len(rows), np.int64)
    for column in columns:
        key = key * len(rows[column].cat.categories) + rows[column].cat.codes.to_numpy()
    return key


def first_rows(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Like drop_duplicates, but by sorting: a hash table of millions of rows outgrows the processor's cache."""
    first = np.zeros(len(rows), bool)
    first[np.unique(keys(rows, *columns), return_index=True)[1]] = True
    return rows[first]


def withdrawals(rows: pd.DataFrame, rules: Rules) -> list[str]:
    """The rows' grades that mean a withdrawal. W* is W, but a listed F* is not F."""
    listed = {grade.casefold() for grade in rules.withdrawal_grades}
    grades = rows.grade.cat.categories if "grade" in rows else []
    return [grade for grade in grades if grade.casefold() in listed or plain(grade) in listed]


def failures(rows: pd.DataFrame, failing: list[str] | PassMark) -> np.ndarray:
    """Which rows have a grade that is not a pass. A listed 0 is also 0.0, and a listed D is also D+ and D-."""
    grades = pd.Series(rows.grade.cat.categories if "grade" in rows else [], dtype=str)
    if isinstance(failing, PassMark):
        words, low = WORDS["failing_grades"], numbers_among(grades) < failing.below
    else:
        listed = numbers_among(pd.Series(failing, dtype=str)).dropna()
        words, low = failing, numbers_among(grades).isin(listed)
    if words == WORDS["failing_grades"] and not grades.str.upper().eq("F").any():
        words = [*words, "E"]  # the scale ends there
    signed = {word[0].upper() for word in words if word[1:] in ("+", "-")}  # these are listed one by one
    variants = [word + sign for word in words for sign in "+-" if word.upper() not in signed]
    return among(rows, "grade", [*words, *variants, *grades[low]])


def not_enrolled(rows: pd.DataFrame, titles: pd.Series, rules: Rules) -> pd.DataFrame:
    statuses = rows.status.cat.categories if "status" in rows else []
    placed = place(statuses, rules.keep_statuses, rules.drop_statuses)
    if unknown := [status for status, kept in placed.items() if kept is None]:
        raise AtlasError(
            f"enrollments: does the status {', '.join(map(repr, unknown[:12]))} mean that the course was taken? "
            "List each under rules.keep_statuses or rules.drop_statuses."
        )
    withdrawn = among(rows, "grade", withdrawals(rows, rules))
    if withdrawn.any():  # the lab that goes with the lecture has no grade of its own
        attempt = keys(rows, "student", "term", "course")
        withdrawn = withdrawn | (among(rows, "grade", [""]) & np.isin(attempt, attempt[withdrawn]))
    return rows[~(withdrawn | among(rows, "status", [status for status, kept in placed.items() if not kept]))]


def outside_terms(rows: pd.DataFrame, titles: pd.Series, rules: Rules) -> pd.DataFrame:
    terms = rows.term.cat.categories
    first, last = rules.first_term or terms[0], rules.last_term or terms[-1]
    for term in (first, last):
        if term not in terms:
            raise AtlasError(
                f"rules: no term is called {term!r}; they run from {terms[0]!r} to {terms[-1]!r}."
            )
    if terms.get_loc(first) > terms.get_loc(last):
        raise AtlasError(f"rules: first_term {first!r} comes after last_term {last!r}.")
    return rows[rows.term.isin(terms[terms.get_loc(first) : terms.get_loc(last) + 1])]


def transfer_credit(rows: pd.DataFrame, titles: pd.Series, rules: Rules) -> pd.DataFrame:
    pseudo = matching(rules.exclude_courses, rows.course.cat.categories.to_series())
    return rows[~(rows.course.isin(pseudo) | among(rows, "grade", rules.drop_grades))]


def non_lecture(rows: pd.DataFrame, titles: pd.Series, rules: Rules) -> pd.DataFrame:
    by_title = rows.course.isin(matching(rules.non_lecture_titles, titles))
    return rows[~(by_title | among(rows, "kind", rules.non_lecture_kinds))]


def extra_sections(rows: pd.DataFrame, titles: pd.Series, rules: Rules) -> pd.DataFrame:
    # Lectures go first, so that the row kept names the lecturer and not the lab's assistant.
    rows = rows.take(np.argsort(among(rows, "kind", SIDE_SECTIONS), kind="stable"))
    return first_rows(rows, "student", "term", "course")


def split_topics(rows: pd.DataFrame, titles: pd.Series, rules: Rules) -> pd.DataFrame:
    """A course per instructor, numbered by size because an instructor's id must not be published."""
    if "instructor" not in rows:
        return rows
    topics = rows[rows.course.isin(matching(rules.special_topics, titles))]
    versions = topics.groupby(["course", "instructor"], observed=True, dropna=False)
    numbers = versions.size().groupby("course", observed=True).rank(method="first", ascending=False)
    names = [f"{course} #{number:.0f}" for (course, _), number in numbers.items()]
    course = rows.course.cat.set_categories(rows.course.cat.categories.union(names))
    course.loc[topics.index] = np.array(names, dtype=object)[versions.ngroup().to_numpy()]
    return rows.assign(course=course)


def repeats(rows: pd.DataFrame, titles: pd.Series, rules: Rules) -> pd.DataFrame:
    rows = rows.take(np.argsort(keys(rows, "student", "term", "course"), kind="stable"))
    return rows if rules.repeats == "all" else first_rows(rows, "student", "course")


def implausible_students(rows: pd.DataFrame, titles: pd.Series, rules: Rules) -> pd.DataFrame:
    student = rows.student.cat.codes.to_numpy()
    return rows[np.bincount(student)[student] <= rules.max_courses]


def rare_courses(rows: pd.DataFrame, titles: pd.Series, rules: Rules) -> pd.DataFrame:
    distinct = rows if rules.repeats == "first" else first_rows(rows, "student", "course")
    students = distinct.course.value_counts()
    return rows[rows.course.isin(students.index[students >= rules.min_students])]


STEPS: dict[str, Callable[[pd.DataFrame, pd.Series, Rules], pd.DataFrame]] = {
    "dropped, withdrawn or wait-listed": not_enrolled,
    "outside the term range": outside_terms,
    "transfer credit and pseudo-courses": transfer_credit,
    "non-lecture credit": non_lecture,
    "lab, discussion and duplicate rows": extra_sections,
    "special topics split by instructor": split_topics,
    "repeats of a course": repeats,
    "students with implausibly many courses": implausible_students,
    "courses with too few students": rare_courses,
}


def renumber(courses: pd.Series, aliases: dict[str, str]) -> pd.Series:
    """Replace each old id by today's, through any chain of renumberings."""
    today = {}
    for old, new in aliases.items():
        for _ in aliases:
            new = aliases.get(new, new)
        today[old] = new
    return courses.map(lambda course: today.get(course, course)).astype("category") if today else courses


def apply_rules(
    enrollments: pd.DataFrame,
    catalog: pd.DataFrame | None,
    rules: Rules,
    watch: Callable[[str, pd.DataFrame], object] = lambda rule, left: None,
) -> tuple[pd.DataFrame, pd.Series]:
    """The rows kept, sorted by student and term, and the number of rows lost to each rule."""
    titles = pd.Series(dtype=str) if catalog is None else catalog.title
    rows = enrollments.reset_index(drop=True)
    rows["course"] = renumber(rows.course, rules.aliases)
    for column in ("student", "course"):  # so that the order of the file's rows changes nothing
        rows[column] = rows[column].cat.reorder_categories(rows[column].cat.categories.sort_values())
    lost = {}
    for name, step in STEPS.items():
        before, rows = len(rows), step(rows, titles, rules)
        lost[name] = before - len(rows)
        watch(name, rows)
    losses = pd.Series(lost, name="rows lost").rename_axis("rule")
    return rows.assign(course=in_use(rows.course)).reset_index(drop=True), losses


def trace(
    enrollments: pd.DataFrame, catalog: pd.DataFrame | None, rules: Rules
) -> tuple[pd.DataFrame, pd.Series, dict[str, pd.Index]]:
    """`apply_rules`, and the courses that are left after each rule."""
    courses: dict[str, pd.Index] = {}
    rows, losses = apply_rules(
        enrollments,
        catalog,
        rules,
        lambda rule, left: courses.setdefault(rule, in_use(left.course).cat.categories),
    )
    return rows, losses, courses


def clean(
    enrollments: pd.DataFrame, catalog: pd.DataFrame | None, rules: Rules
) -> tuple[pd.DataFrame, pd.Series]:
    """`apply_rules`, refusing a result that no map can be drawn from."""
    rows, losses, courses = trace(enrollments, catalog, rules)
    refuse_unmappable(rows, enrollments, courses, rules)
    return rows, losses


def refuse_unmappable(
    rows: pd.DataFrame, given: pd.DataFrame, left: dict[str, pd.Index], rules: Rules
) -> None:
    courses = len(rows.course.cat.categories)
    if courses < FEWEST_COURSES:
        if (listed := given.course.nunique()) < FEWEST_COURSES:
            raise AtlasError(
                f"enrollments: there are only {listed} courses, and a map needs {FEWEST_COURSES}."
            )
        rule = next(name for name in left if len(left[name]) < FEWEST_COURSES)
        setting = f" (rules.min_students is {rules.min_students})" if STEPS[rule] is rare_courses else ""
        raise AtlasError(
            f"enrollments: {courses} courses are left of {listed:,}, and a map needs {FEWEST_COURSES}. "
            f"The rule that leaves too few is: {rule}{setting}."
        )
    if courses > MOST_COURSES:
        raise AtlasError(
            f"enrollments: {courses:,} courses is past the limit of {MOST_COURSES:,}. "
            "Check that the course column holds no section or term, or raise rules.min_students."
        )
    if not rows.student.duplicated().any():
        raise AtlasError("enrollments: no student has two courses. Check which column is read as student.")
