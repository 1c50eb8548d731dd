"""Students' transcripts, read by the rules of a finished run."""

from pathlib import Path

import pandas as pd

from courseatlas import AtlasError
from courseatlas.inputs.cleaning import not_enrolled, renumber
from courseatlas.inputs.files import reading
from courseatlas.inputs.grades import results
from courseatlas.inputs.ids import respell, respellings
from courseatlas.inputs.parsing import batches
from courseatlas.inputs.settings import Settings, Source
from courseatlas.inputs.tables import TableFile, with_defaults
from courseatlas.inputs.terms import order_terms


def read_table(table: str, fields: list[str], source: Source, path: Path) -> pd.DataFrame:
    """A file that no settings name, as text. It has the fields that were found, or all if it has no row."""
    with reading(path):
        parts = [batch.to_pandas() for batch in batches(TableFile(table, fields, source, path))]
    return (
        pd.concat(parts, ignore_index=True).filter(fields).astype(str)
        if parts
        else pd.DataFrame(columns=fields)
    )


def read_histories(path: Path, settings: Settings, courses: pd.Index, grades: list[str]) -> pd.DataFrame:
    """Rows of student, term (a rank), course, major and failed. A course that was left has no name.

    `courses` and `grades` are the run's, which decide spellings and the scale of grades.
    """
    if not path.is_file():
        raise AtlasError(f"There is no file {path}. It should have the columns student and course.")
    source = Source(file=[path.name])
    rows = read_table("enrollments", ["student", "course", "term", "major", "status", "grade"], source, path)
    if rows.empty:
        raise AtlasError(f"{path.name} has no rows. It should have one for each course that a student took.")
    rows = with_defaults(rows, term="", major="", grade="")
    known = [("run", "the run", [*courses, *settings.rules.aliases])]
    for kind, others in (("student", []), ("course", known)):
        files = [*others, ("histories", path.name, rows[kind])]
        spellings = respellings(kind, files, settings.ids)  # type: ignore[arg-type]
        rows[kind] = respell(rows[kind], spellings)
    terms = list(rows.term.unique())
    listed = settings.terms if {t.casefold() for t in terms} <= {t.casefold() for t in settings.terms} else []
    names = order_terms(terms, listed, source, path.name) if len(terms) > 1 else {terms[0]: ""}
    rows = rows.astype("category")
    rows["grade"] = rows.grade.cat.set_categories(rows.grade.cat.categories.union(grades))
    taken = rows.index.isin(not_enrolled(rows, pd.Series(), settings.rules).index)
    ends = pd.Series(results(rows, settings))
    found = {
        "student": rows.student.astype(str),
        "term": pd.Index(dict.fromkeys(names.values())).get_indexer(rows.term.astype(str).map(names)),
        "course": renumber(rows.course, settings.rules.aliases)
        .astype(str)
        .where(taken | (ends == "withdrew")),
        "major": rows.major.astype(str),
        "failed": ends.isin(["failed", "withdrew"]),
    }
    return pd.DataFrame(found)
