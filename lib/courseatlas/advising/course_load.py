"""The induced course load matrix: how many enrollments each major brings to each department."""

import pandas as pd

UNDECLARED = "(no major)"


def load_matrix(rows: pd.DataFrame, departments: pd.Series, threshold: int) -> pd.DataFrame:
    """Rows of major, department and enrollments, for the cells that are safe to publish.

    A department's total follows from its courses' sizes, so what is left of it must not be a small group
    either: if it would be, the smallest safe cell is withheld too. Nothing tells a withheld cell from an
    empty one. Never publish totals by major beside this table.
    """
    cell = ["major", "department"]
    major = rows.major.astype(str).replace("", UNDECLARED)
    rows = rows.assign(major=major, department=departments.to_numpy()[rows.course.cat.codes])
    small = rows.groupby(cell).student.transform("nunique") < threshold
    left = rows[small].groupby("department").student.nunique()
    safe = rows[~small].groupby(cell).size().rename("enrollments").reset_index()
    safe = safe.sort_values("enrollments", ascending=False, kind="stable", ignore_index=True)
    cover = safe.department.isin(left.index[left < threshold]) & ~safe.department.duplicated(keep="last")
    return safe[~cover & (safe.department != "")].reset_index(drop=True)


def homes(load: pd.DataFrame, courses: pd.DataFrame) -> pd.Series:
    """Each major's department: the one with its name or subject, or else the one where it enrolls most."""
    most = load[load.major != UNDECLARED].drop_duplicates("major").set_index("major").department
    names = pd.concat([courses.department, courses.subject]).str.casefold()
    named = pd.concat([courses.department] * 2).groupby(names.to_numpy()).first()
    return most.index.to_series().str.casefold().map(named).fillna(most)
