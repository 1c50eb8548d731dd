"""Which table a file is nearest to, and which column is each field, by names first and then by values."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from courseatlas.inputs import values
from courseatlas.inputs.formats import FORMATS, MOODLE_NAMES, moodle_names
from courseatlas.inputs.grids import plain
from courseatlas.inputs.settings import FIELDS, Source
from courseatlas.inputs.tables import SLOT
from courseatlas.inputs.terms import CALENDARS, season_key

NAMES = yaml.safe_load(Path(__file__).with_name("column_names.yml").read_bytes())
SPECS = [spec for table in NAMES.values() for field, specs in table.items() for spec in [field, *specs]]
SPECS += [name for log in FORMATS.values() for choice in log.signature for name in choice.split("|")]
KNOWN = {
    plain(name) for spec in SPECS if spec[0] != "/" for name in SLOT.findall(spec) or [spec]
} | MOODLE_NAMES.keys()
CONSTANT = {"offering", "resource"}  # a file may well be about just one, and not name it
RESULTS = {"outcome", "grade"}
PERSON = "user|student|learner|email|name.*name|fullname"
NOT_IN_A_LIST = {"major", "assessment", "resource", "day"}  # fields that a bare list of learners lacks
COURSE_CODE = r"[A-Za-z][A-Za-z&/ .]{1,10}[ _.-]?[A-Z]?\d[\d.]{0,7} ?[A-Za-z]{0,3}"
COURSE_NUMBER = r"[A-Z]?\d[\d.]{0,6} ?[A-Za-z]{0,3}"
YEAR = r"(19|20)?\d\d([-/]\d{2,4})?"
YEAR_NAME = "^(ac(ad(emic)?)?|school|term)?(year|yr)$|jahr$|^(año|ano|année)"
ANY = Source(file=["any"])


def short(name: str) -> str:
    return plain(
        re.sub(r"^S[A-Z]{6}_(?=[A-Z])", "", name.upper())
        if re.match("(?i)s[cfghps][a-z]{5}_", name)
        else name
    )


def header_score(row: list[str]) -> int:
    return len(KNOWN.intersection([*map(plain, row), *map(short, row)]))


def mostly(cells: pd.Series, pattern: str) -> bool:
    return cells[cells != ""].str.fullmatch(pattern).mean() >= 0.8 if (cells != "").any() else False


def is_time(cells: pd.Series) -> bool:
    if mostly(cells, r".*\d\D+\d.*\d.*"):  # a bare number could be anything
        for order in (values.DAY_FIRST, values.MONTH_FIRST):
            with suppress(values.Unreadable):
                if values.moments(cells.head(100), order, ANY, dates_only=True).notna().mean() >= 0.8:
                    return True
    return False


def is_term(cells: pd.Series) -> bool:
    terms = cells.drop_duplicates().head(20)
    return len(terms) > 0 and any(all(season_key(term, calendar) for term in terms) for calendar in CALENDARS)


def is_person(cells: pd.Series) -> bool:
    """An id that recurs, and is either long or keeps its rows together."""
    people, runs = cells.nunique(), (cells != cells.shift()).sum()
    shaped = (
        mostly(cells, r"[\w@.-]*\d[\w@.-]*")
        and not mostly(cells, r"[A-Za-z]{2,}[_-]?\d{1,4}[A-Z]?")
        and not is_term(cells)
    )
    return (
        shaped
        and 1 < people < 0.9 * len(cells)
        and (mostly(cells, r".{5,}") or runs == people)
        and not is_time(cells)
    )


LOOKS_LIKE = {
    "term": is_term,
    "time": is_time,
    "student": is_person,
    "learner": is_person,
    "course": lambda cells: mostly(cells, COURSE_CODE) and not is_term(cells),
    "description": lambda cells: cells.str.len().mean() > 80,
}


def by_name(table: str, field: str, sample: pd.DataFrame, taken: set[str]) -> tuple[str, int] | None:
    """A column or a template over columns, and how sure that is."""
    needed = any(choice == (field,) for choice in FIELDS[table][0])
    blank = [name for name in sample if len(sample) and (sample[name] == "").all()]
    names = [name for name in sample if name not in blank] + ([] if needed else blank)
    spelled = {short(name): name for name in names} | {plain(name): name for name in names}
    for spec in [field, *NAMES[table][field]]:
        if spec[0] == "/":
            for name in names:
                if name not in taken and re.search(spec[1:-1], plain(name)):
                    return name, 1
        elif all(plain(name) in spelled for name in SLOT.findall(spec) or [spec]):
            template = SLOT.sub(lambda slot: f"{{{spelled[plain(slot[1])]}}}", spec)
            return template if SLOT.search(spec) else spelled[plain(spec)], 3 if spec == field else 2
    return None


def subject_column(sample: pd.DataFrame, number: str) -> str | None:
    """By name or, failing that, the column of the shortest words that tells equal numbers apart."""
    for field in ("subject", "department"):
        if (found := by_name("catalog", field, sample, set())) and not sample[found[0]].str.len().mean() > 12:
            return found[0]
    words = [
        name
        for name in sample
        if mostly(sample[name], r"\D{2,}") and sample[name].nunique() < 0.8 * len(sample)
    ]
    telling = [name for name in words if sample.groupby(number)[name].nunique().max() > 1]
    if (
        by_name("catalog", "title", sample, set())
        and not by_name("enrollments", "student", sample, set())
        and telling
    ):
        return min(telling, key=lambda name: sample[name].str.len().mean())
    return found[0] if found else None


def whole_course(spec: str | None, sample: pd.DataFrame, taken: set[str]) -> str | None:
    """A course's id needs its subject exactly once."""
    if spec is None:
        numbers = (
            name for name in sample if name not in taken and mostly(sample[name], r"[A-Z]?\d{1,4}[A-Z]{0,2}")
        )
        spec = next((name for name in numbers if not re.search("year|credit|unit|crn", plain(name))), None)
        return spec and (subject := subject_column(sample, spec)) and f"{{{subject}}} {{{spec}}}"
    number = (SLOT.findall(spec) or [spec])[-1]
    if mostly(sample[number], COURSE_CODE):
        return number
    if (
        number == spec
        and mostly(sample[number], COURSE_NUMBER)
        and (subject := subject_column(sample, number))
    ):
        return f"{{{subject}}} {{{number}}}"
    return spec


def columns_in(specs: dict[str, str]) -> set[str]:
    return {name for spec in specs.values() for name in SLOT.findall(spec) or [spec]}


def match_columns(table: str, sample: pd.DataFrame) -> tuple[dict[str, str], int]:
    """The fields that seem to be there, and the strength of the evidence."""
    columns: dict[str, str] = {}
    names, evidence = {plain(name): name for name in sample}, 0
    for weak in (False, True):
        for field in (field for field in NAMES[table] if field not in columns):
            if (found := by_name(table, field, sample, columns_in(columns))) and (weak or found[1] > 1):
                columns[field] = found[0]
                evidence += 0 if field == "name" else found[1]  # anything may have a name
    for field in (field for field in LOOKS_LIKE if field in NAMES[table] and field not in columns):
        free = [
            name for name in sample if name not in columns_in(columns) and LOOKS_LIKE[field](sample[name])
        ]
        if free and not (field == "time" and "day" in columns) and table != "offerings":
            columns[field], evidence = max(free, key=lambda name: sample[name].nunique()), evidence + 1
    if table in ("enrollments", "catalog"):
        others = {field: spec for field, spec in columns.items() if field != "level"}
        if course := whole_course(columns.get("course"), sample, columns_in(others)):
            evidence += "course" not in columns
            columns["course"] = course
    if table == "catalog" and "id" in names and columns.keys() & {"title", "description"}:
        columns.setdefault("course", names["id"])
    if table == "events" and "time" in columns and mostly(sample[columns["time"]], r"-?\d{1,3}"):
        columns["day"] = columns.pop("time")
    if "term" in columns and mostly(sample[columns["term"]], r"\D+|\D*\d"):  # a season, or Semester 2
        years = (name for name in sample if re.search(YEAR_NAME, plain(name)) and mostly(sample[name], YEAR))
        if year := next(years, None):
            columns["term"] = f"{{{year}}} {{{columns['term']}}}"
    return {field: columns[field] for field in NAMES[table] if field in columns}, evidence


def lacking(table: str, columns: dict[str, str]) -> list[str]:
    return [
        choice[-1] if table == "events" else choice[0]
        for choice in FIELDS[table][0]
        if not columns.keys() & set(choice)
    ]


def log_format(sample: pd.DataFrame) -> str | None:
    header = list(sample)
    for name, log in FORMATS.items():
        if not log.lacks(
            moodle_names(header, by_order=False) if name == "moodle" else list(map(plain, header))
        ):
            return name
    if "description" in (names := moodle_names(header)):
        descriptions = sample[header[names.index("description")]]
        return "moodle" if descriptions.str.startswith("The user with id").any() and "time" in names else None
    return None


def is_roster(sample: pd.DataFrame, columns: dict[str, dict[str, str]]) -> bool:
    """A row per person, with a grade or little else. A mark may look like a course's id, but is not so named."""
    roster = columns["outcomes"]
    if "learner" not in roster or "term" in columns["enrollments"]:
        return False
    others = columns["majors"].keys() | columns["submissions"].keys() | columns["events"].keys()
    class_list = re.search(PERSON, plain(roster["learner"])) and others.isdisjoint(NOT_IN_A_LIST)
    if not (roster.keys() & RESULTS or class_list):
        return False
    people = sample[list(columns_in({"learner": roster["learner"]}))]
    return not by_name("enrollments", "course", sample, set()) and people.duplicated().mean() < 0.1


def recognise(sample: pd.DataFrame) -> tuple[str, dict[str, Any]]:
    """The nearest table to a file's first rows, and its entry in the settings. That may lack required fields."""
    if name := log_format(sample):
        return "events", {"format": name}
    columns, scores = {}, {}
    for table in FIELDS:
        columns[table], evidence = match_columns(table, sample)
        missing = lacking(table, columns[table])
        soft = CONSTANT if table != "offerings" else set()
        scores[table] = evidence + len(FIELDS[table][0]) - sum(2 if field in soft else 5 for field in missing)
    scores["outcomes"] += 1 if columns["outcomes"].keys() & RESULTS else -4
    if is_roster(sample, columns):
        return "outcomes", {"columns": columns["outcomes"]}
    if "start" not in columns["offerings"]:
        del scores["offerings"]
    if not lacking("enrollments", columns["enrollments"]):
        # Beside a title and no term, a bare "ID" is the course's. So is it where each has one row.
        student = columns["enrollments"]["student"]
        once = (
            len(sample) > 20
            and student in sample
            and sample[student].is_unique
            and "description" in columns["catalog"]
        )
        of_courses = once or (
            plain(student) == "id" and "term" not in columns["enrollments"] and "title" in columns["catalog"]
        )
        del scores["enrollments" if of_courses else "catalog"], scores["majors"]
    best = max(scores, key=scores.__getitem__) if any(columns.values()) else "enrollments"
    return best, {"columns": columns[best]}
