"""The catalog and the majors, made ready to join to the enrollments."""

import re

import numpy as np
import pandas as pd

from courseatlas import AtlasError
from courseatlas.inputs.settings import FIELDS, Settings, Source
from courseatlas.inputs.terms import order_terms

# A column with such a name needs no opening words in its cells, even if it is read as `notes`.
STATEMENTS = {
    "prerequisites": r"pre.?req|^requisites",
    "exclusions": r"anti.?req|exclusion|credit.?restrict",
    "cross_listed": r"cross.?list",
}


def catalog_of(rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Every field, by course."""
    notes = settings.catalog.columns.get("notes", "") if settings.catalog else ""
    for field, pattern in STATEMENTS.items():
        if (
            "notes" in rows
            and field not in rows
            and "{" not in notes
            and re.search(pattern, notes, re.IGNORECASE)
        ):
            rows = rows.rename(columns={"notes": field})
    # Catalogs repeat a course for each section or revision: the last value given stands.
    rows = rows.reindex(columns=["course", *FIELDS["catalog"][1]]).astype("str").replace("", None)
    rows = rows.groupby("course", sort=False).last().fillna("")
    prefix = rows.index.to_series().str.extract(r"^(\D*)")[0].str.strip(" -_")
    code = rows["department"].replace("", None).fillna(rows["subject"].replace("", None)).fillna(prefix)
    for column, field in [("department", "name"), ("division", "division"), ("college", "college")]:
        given = {
            key: value for key, entry in settings.departments.items() if (value := getattr(entry, field))
        }
        rows[column] = code.map(given).astype("str").fillna(rows[column])
    return rows


def with_majors(rows: pd.DataFrame, majors: pd.DataFrame, listed: list[str], source: Source) -> pd.DataFrame:
    """Each enrollment with the major in force in its term, or else the student's first. Of two, the upper row's."""
    students, terms = rows["student"].cat.categories, list(rows["term"].cat.categories)
    known = majors["student"].isin(students)
    if not known.any():
        raise AtlasError(
            "majors and enrollments have no student id in common. Map the same ids with `columns:`."
        )
    majors = majors[known & (majors["major"] != "")]
    since, now = np.zeros(len(majors), int), np.zeros(len(rows), int)
    if "term" in majors and terms != [""] and (majors["term"] != "").any():
        names = order_terms(sorted({*terms, *majors["term"]}), listed, source, "majors")
        rank = {term: list(names.values()).index(name) for term, name in names.items()}
        since = majors["term"].map(rank).to_numpy()
        now = np.array([rank[term] for term in terms])[rows["term"].cat.codes]
    codes, found = pd.factorize(majors["major"], sort=True)
    history = pd.DataFrame(
        {"student": students.get_indexer(majors["student"]), "since": since, "major": codes}
    )
    history = history.drop_duplicates(["student", "since"]).sort_values("since")
    history.loc[~history.duplicated("student"), "since"] = -1
    asked = pd.DataFrame({"student": rows["student"].cat.codes.astype(int), "since": now}).sort_values(
        "since"
    )
    major = pd.merge_asof(asked, history.sort_values("since"), on="since", by="student")["major"].set_axis(
        asked.index
    )
    joined = pd.Series(np.array([*found, ""], object)[major.sort_index().fillna(-1).astype(int)], dtype="str")
    if "major" in rows:
        joined = joined.where(rows["major"] == "", rows["major"].astype("str"))
    return rows.assign(major=joined.astype("category"))
