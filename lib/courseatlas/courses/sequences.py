"""Enrollments as a sequence per student, and as a matrix.

Enrollments are rows of student (0 to n-1), course (a category) and term (a rank), sorted by student and term.
"""

import numpy as np
import pandas as pd
from scipy import sparse


def numbered(rows: pd.DataFrame) -> pd.DataFrame:
    """Cleaned rows with running numbers in place of people's ids and term names. An unknown instructor is -1."""
    student = pd.factorize(rows.student.cat.codes)[0]
    columns = {"student": student.astype(np.int32), "term": rows.term.cat.codes.astype(np.int32)}
    if "instructor" in rows:
        columns["instructor"] = pd.factorize(rows.instructor.where(rows.instructor != ""))[0].astype(np.int32)
    return rows.assign(**columns).filter(["student", "course", "term", "major", "instructor", "failed"])


def full_terms(enrollments: pd.DataFrame) -> np.ndarray:
    """The terms, in order, that are not small beside the three before them or beside a typical row's term."""
    sizes = enrollments.term.value_counts().sort_index()
    typical = np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf")
    return sizes.index[sizes >= sizes.rolling(4, min_periods=1).max().clip(lower=typical) / 2].to_numpy()


def sequences(enrollments: pd.DataFrame, seed: int = 0) -> list[list[str]]:
    """Each student's courses in time order, shuffled within a term."""
    student = enrollments.student.to_numpy()
    chance = np.random.default_rng(seed).random(len(enrollments))
    order = np.lexsort((chance, enrollments.term.to_numpy(), student))
    names = enrollments.course.cat.categories.to_numpy(object)[enrollments.course.cat.codes.to_numpy()[order]]
    return [part.tolist() for part in np.split(names, np.flatnonzero(np.diff(student[order])) + 1)]


def taken(enrollments: pd.DataFrame) -> sparse.csr_array:
    """Students by courses: 1 where the student took the course."""
    student, course = enrollments.student.to_numpy(), enrollments.course.cat
    shape = student.max(initial=0) + 1, len(course.categories)
    return sparse.csr_array((np.ones(len(student), np.float32), (student, course.codes)), shape).sign()


def students_by(enrollments: pd.DataFrame, attribute: pd.Series) -> sparse.csr_array:
    """Courses by the values of an attribute of enrollments, such as the major. A blank one is not counted."""
    value, values = pd.factorize(attribute.mask(attribute == ""), sort=True)
    known, course = value >= 0, enrollments.course.cat
    places = course.codes.to_numpy()[known], value[known]
    return sparse.csr_array((np.ones(known.sum(), np.float32), places), (len(course.categories), len(values)))


def collapse(enrollments: pd.DataFrame, merged: pd.Series) -> pd.DataFrame:
    """Enrollments with each course in the index of `merged` replaced by its value."""
    names = enrollments.course.cat.categories.to_series()
    names.update(merged)
    codes, kept = pd.factorize(names, sort=True)
    return enrollments.assign(course=pd.Categorical.from_codes(codes[enrollments.course.cat.codes], kept))


def describe_listings(catalog: pd.DataFrame | None, names: pd.Index | None = None) -> pd.DataFrame:
    """The catalog's columns for these courses, or for all of its own, with blanks filled in where possible."""
    names = (pd.DataFrame(catalog).index if names is None else names).rename("course")
    listing = names.to_series().replace(r" #\d+$", "", regex=True)
    columns = ["title", "description", "subject", "department", "division", "college", "level"]
    known = pd.DataFrame(columns=columns) if catalog is None else catalog[columns]
    courses = known.reindex(listing).set_axis(names).fillna("").astype(str).assign(listing=listing)
    for column, fallback in [("title", "listing"), ("subject", "department")]:
        courses[column] = courses[column].mask(courses[column] == "", courses[fallback])
    # An id's prefix stands for the one subject it has elsewhere, or for itself if no subject is given at all.
    prefix = listing.str.extract(r"^(.+?) \S*\d|^(\D*[^\d\W_])[\W_]*\d").fillna("").sum(axis=1)
    given = courses.subject[courses.subject != ""].groupby(prefix)
    guess = prefix.map(given.first()[given.nunique() == 1]).fillna("") if given.ngroups else prefix
    courses["subject"] = courses.subject.mask(courses.subject == "", guess)
    courses["department"] = courses.department.mask(courses.department == "", courses.subject)
    return courses.assign(students=0, major="")


def describe_courses(enrollments: pd.DataFrame, catalog: pd.DataFrame | None, fewest: int) -> pd.DataFrame:
    """Each kept course's listing, with its size and its students' most common major."""
    courses = describe_listings(catalog, enrollments.course.cat.categories)
    courses["students"] = taken(enrollments).sum(axis=0).astype(int)
    if "major" in enrollments:
        sizes = enrollments.groupby(["course", "major"], observed=True).student.nunique()
        sizes = sizes[sizes >= fewest].reset_index().query("major != ''")
        top = sizes.sort_values("student", ascending=False, kind="stable").drop_duplicates("course")
        courses.loc[top.course.astype(str), "major"] = top.major.astype(str).to_numpy()
    return courses
