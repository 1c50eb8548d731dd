"""`courseatlas init`: draft the settings for a user's files, with every guess marked."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import yaml

from courseatlas import AtlasError
from courseatlas.inputs.examples import relative_path
from courseatlas.inputs.files import open_grid, reading, sheet_names
from courseatlas.inputs.grids import plain, trimmed
from courseatlas.inputs.ids import loose_key
from courseatlas.inputs.parsing import words_among
from courseatlas.inputs.recognition import ANY, CONSTANT, NAMES, header_score, lacking, recognise
from courseatlas.inputs.settings import FIELDS, Rules, Source
from courseatlas.inputs.statuses import WORDS, place
from courseatlas.inputs.tables import CRN_ADVICE, DAYS, TableFile
from courseatlas.inputs.terms import order_terms
from courseatlas.inputs.values import DAY_FIRST, MISSING, Unreadable, date_order, moments, numbers

AT_RISK = re.compile(r"(?i)fail|withdr|drop|incomplete|not? (pass|credit)|^(D[+-]?|F|W|WF|NP|NC|U)$")
REVIEW = "# REVIEW:"
SAMPLE_ROWS = 5000


def flow(value: Any) -> str:
    """One line of YAML, so that no name in a file can add a setting."""
    text = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=1e9, sort_keys=False)
    return " ".join(text.strip()[1:-1].splitlines())


@dataclass
class Draft:
    """One table's entry. `cells` are the first rows of its first file, under the file's own header."""

    table: str
    entry: dict[str, Any]
    cells: pd.DataFrame
    files: dict[Path, str]
    remarks: list[str] = field(default_factory=list)

    @property
    def missing(self) -> list[str]:
        if "format" in self.entry:
            return []
        return lacking(self.table, self.entry["columns"] | self.entry.get("constants", {}))

    def read(self) -> pd.DataFrame:
        """The fields as text, with stand-ins for those that are missing. A log is never read whole."""
        constants = dict.fromkeys(self.missing, "") | self.entry.get("constants", {})
        source, parts = Source.model_validate(self.entry | {"file": "any", "constants": constants}), []
        for path in self.files:
            with suppress(AtlasError), reading(path):  # `check` reports what cannot be read
                stream = TableFile(self.table, list(NAMES[self.table]), source, path).texts()
                for rows in islice(stream, 3 if self.table == "events" else None):
                    parts.append(
                        pd.DataFrame({name: pd.Series(rows[name].unique(), dtype="str") for name in rows})
                    )
        return pd.concat(parts or [pd.DataFrame()], ignore_index=True)


def first_rows(path: Path, sheet: str | None) -> pd.DataFrame:
    grid = open_grid(path, Source(file=["any"], sheet=sheet), header_score)
    named = {name: i for i, name in enumerate(grid.header) if plain(name)}
    for _, columns in grid.read(list(named.values()), lambda *_: None):
        flat = {name: columns[i] for name, i in named.items() if not pa.types.is_nested(columns[i].type)}
        rows = pd.DataFrame(
            {name: pd.Series(trimmed(cells[:SAMPLE_ROWS]), dtype="str") for name, cells in flat.items()}
        )
        return rows[(rows != "").any(axis=1)]
    return pd.DataFrame(columns=list(named), dtype="str")


def distinct(rows: pd.DataFrame, name: str) -> list[str]:
    return sorted(set(rows[name].dropna()) - {""}) if name in rows else []


def date_notes(rows: pd.DataFrame) -> Iterator[str]:
    texts = pd.Series([text for name in DAYS for text in distinct(rows, name)], dtype="str")
    try:
        date_order([texts], ANY)
    except Unreadable as error:
        yield f"{REVIEW} is {flow(error.value)} day or month first? Keep one line, without its #."
        yield "# time_format: '%d/%m/%Y'"
        yield "# time_format: '%m/%d/%Y'"
    try:
        moments(texts.head(100), DAY_FIRST, ANY, dates_only=False)
    except Unreadable as error:
        if "year" in error.reason:
            yield f"{REVIEW} the dates have no year. Give it, or a school year such as 2024/25."
            yield "# year: 2024"


def enrollment_notes(rows: pd.DataFrame) -> Iterator[str]:
    if terms := distinct(rows, "term"):
        try:
            terms = list(order_terms(terms, [], ANY))
            yield f"\n{REVIEW} terms are taken in this order. To change it, edit the list and remove its #."
        except AtlasError:
            yield f"\n{REVIEW} the order of the terms is unknown. Put them oldest first and remove the #."
        yield f"# terms: {flow(terms)}"
    yield f"\nrules:\n  min_students: {Rules().min_students}  # smaller courses are left out"
    if placed := place(distinct(rows, "status")):
        kept, dropped, unknown = (
            [status for status in placed if placed[status] is how][:30] for how in (True, False, None)
        )
        yield f"  {REVIEW} rows with a status in {flow(kept)} count, and rows with one in {flow(dropped)} do not."
        yield "  # To overrule that, or to place a status that is not known, list it here."
        if unknown:
            yield f"  {REVIEW} these are not known, and must go in one of the lists: {flow(unknown)}"
        yield "  # keep_statuses: []\n  # drop_statuses: []"


def target_notes(rows: pd.DataFrame) -> Iterator[str]:
    def at_risk(names: list[str]) -> list[str]:
        return [name for name in names if AT_RISK.search(name) or name.upper() in WORDS["absent"]]

    if outcomes := distinct(rows, "outcome"):
        yield f"\n{REVIEW} the outcomes are {flow(outcomes[:30])}. Which mean at risk?"
        yield f"target: {flow({'at_risk': at_risk(outcomes)})}"
        return
    grades = pd.Series(distinct(rows, "grade"), dtype="str")
    if grades.empty:
        yield "\n# Once offerings have ended, add their outcomes to the roster, and say which mean at risk:"
        yield "# target: {at_risk: [Fail, Withdrawn]}"
        return
    words, top = grades[words_among(grades)].tolist(), 100.0
    with suppress(Unreadable):
        top = numbers(grades[~words_among(grades)]).max()
    scale = top if top > 120 else next((scale for scale in (1, 5, 10, 20) if top <= scale), 100)
    target = {"grade_below": round(0.6 * float(scale), 1)} | (
        {"at_risk": at_risk(words)} if at_risk(words) else {}
    )
    yield f"\n{REVIEW} a learner whose grade is below this is at risk."
    if words:
        yield f"{REVIEW} list each of {flow(words[:30])} under at_risk or not_at_risk."
    yield f"target: {flow(target)}"


def event_notes(rows: pd.DataFrame) -> Iterator[str]:
    yield f"\n{REVIEW} the course's time zone, in which days are counted. Without it, UTC times stay UTC."
    yield "# timezone: America/Chicago"
    yield f"# The resource types are {flow(distinct(rows, 'resource')[:30])}. To group them:"
    yield "# resources: {content: [File, Page]}"


NOTES = {"enrollments": enrollment_notes, "outcomes": target_notes, "events": event_notes}


def gather(files: list[Path], folder: Path) -> tuple[dict[str, Draft], list[str]]:
    """A draft for each table that some file is nearest to, and a line for each file left over."""
    found = []
    for path in dict.fromkeys(files):
        if not path.is_file():
            raise AtlasError(f"{path} is not a file.")
        with reading(path):
            for sheet in sheet_names(path):
                cells = first_rows(path, sheet)
                table, entry = recognise(cells)
                entry = ({"sheet": sheet} if sheet else {}) | entry
                found.append(Draft(table, entry, cells, {path: relative_path(path.resolve(), folder)}))
    drafts: dict[str, Draft] = {}
    unused = []
    for draft in sorted(found, key=lambda draft: len(set(draft.missing) - CONSTANT)):
        name = flow(" ".join([*draft.files.values(), *filter(None, [draft.entry.get("sheet")])]))
        if drafts and set(draft.missing) - CONSTANT and len(draft.entry["columns"]) < 2:
            unused.append(f"{REVIEW} {name} is not used: its columns are unknown.")
        elif drafts.setdefault(draft.table, draft).entry == draft.entry:
            drafts[draft.table].files |= draft.files
        else:
            unused.append(
                f"{REVIEW} {name} is not used: it looks like {draft.table}, but unlike the first such file."
            )
    return drafts, unused


def name_constants(draft: Draft, offerings: set[str]) -> None:
    if "offering" in NAMES[draft.table] and not distinct(draft.read(), "offering"):
        draft.remarks.append(f"{REVIEW} no column names the offering. Every table must call it the same.")
        if len(draft.files) > 1:
            draft.entry.setdefault("columns", {})["offering"] = "{file}"
        else:
            draft.entry["constants"] = {"offering": min(offerings, default="course")}
    if "resource" in draft.missing:
        draft.remarks.append(f"{REVIEW} no column names the type of resource, so all events count as one.")
        draft.entry["constants"] = draft.entry.get("constants", {}) | {"resource": "activity"}


def follow_the_log(draft: Draft, log: pd.DataFrame) -> None:
    """A gradebook has several ids. The right one is that which the log has too."""
    logged = loose_key(pd.Series(distinct(log, "learner") + distinct(log, "alias"), dtype="str"), "learner")
    matches = {
        name: loose_key(draft.cells[name].drop_duplicates(), "learner").isin(logged).sum()
        for name in draft.cells
    }
    chosen = draft.entry["columns"].get("learner", "")
    best = max(matches, key=matches.__getitem__, default=chosen)
    if "{" not in chosen and not matches.get(chosen) and matches.get(best, 0) >= max(1, len(draft.cells) / 2):
        draft.entry["columns"]["learner"] = best


def review_columns(draft: Draft) -> None:
    columns, cells = draft.entry.get("columns", {}), draft.cells
    if draft.table == "outcomes" and "outcome" not in columns and "grade" in columns:
        grades = pd.Series(distinct(draft.read(), "grade"), dtype="str")
        if len(grades) and (words_among(grades) | grades.isin(MISSING)).all():  # letter grades
            columns["outcome"] = columns.pop("grade")
    if draft.table == "catalog" and columns.get("course") in cells and columns.get("title") in cells:
        titles = cells.groupby(columns["course"])[columns["title"]].nunique()
        if (titles > 1).mean() > 0.2:
            draft.remarks.append(
                f"{REVIEW} courses with different titles share an id. Join columns, as in '{{A}} {{B}}'."
            )
            del columns["course"]
    if "course" in draft.missing and any(plain(name).endswith("crn") for name in cells):
        draft.remarks.append(f"{REVIEW} {CRN_ADVICE}")


def filter_rows(draft: Draft) -> None:
    """Staff, and drops that only a date gives away."""
    if "format" in draft.entry:
        return
    for name, cells in draft.cells.items():
        if plain(name) in ("role", "roles", "rolename"):
            roles = distinct(draft.cells, name)
            staff = [role for role in roles if not re.search("(?i)student|learner", role)]
            if 0 < len(staff) < len(roles):
                draft.entry["where_not"] = {name: staff}
                draft.remarks.append(f"{REVIEW} `where_not` leaves out those who seem to be staff.")
        dates_drops = re.search("(drop|withdraw).*(date|dt)$", plain(name)) and (cells == "").any()
        if dates_drops and draft.table == "enrollments" and "status" not in draft.entry["columns"]:
            draft.entry["where"] = {name: [""]}
            draft.remarks.append(f"{REVIEW} `where` leaves out the rows that have a date of withdrawal.")


def entry_lines(draft: Draft, rows: pd.DataFrame) -> Iterator[str]:
    names = list(draft.files.values())
    yield f"\n{draft.table}:"
    yield f"  file: {flow(names if len(names) > 1 else names[0])}"
    yield from (f"  {key}: {flow(value)}" for key, value in draft.entry.items() if key != "columns")
    if "columns" in draft.entry:
        yield f"  columns:  {REVIEW} our field on the left, your column on the right"
        yield from (f"    {name}: {flow(spec)}" for name, spec in draft.entry["columns"].items())
        yield from (
            f"    # {name}: COLUMN  {REVIEW} no column seems to be this, and one must"
            for name in draft.missing
        )
    yield from (f"  {line}" for line in [*draft.remarks, *date_notes(rows)])


def draft_settings(files: list[Path], out: Path) -> str:
    drafts, unused = gather(files, out.resolve().parent)
    offerings = {
        name
        for draft in drafts.values()
        if "offering" in NAMES[draft.table]
        for name in distinct(draft.read(), "offering")
    }
    for draft in drafts.values():
        name_constants(draft, offerings)
        review_columns(draft)
        filter_rows(draft)
    samples = {table: drafts[table].read() for table in FIELDS if table in drafts}
    if "events" in drafts:
        for table in {"outcomes", "submissions"} & drafts.keys():
            follow_the_log(drafts[table], samples["events"])
    lines = [
        f"# Look at each line marked REVIEW, then run: courseatlas check {flow(out.name)}",
        "",
        "name: Your institution",
    ]
    lines += unused
    lines += [line for table, rows in samples.items() for line in entry_lines(drafts[table], rows)]
    lines += [line for table, rows in samples.items() if table in NOTES for line in NOTES[table](rows)]
    return "\n".join([*lines, ""])
