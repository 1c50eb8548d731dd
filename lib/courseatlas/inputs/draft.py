"""`courseatlas init`: recognise a user's files, and draft their settings with every guess marked."""

import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from courseatlas import AtlasError
from courseatlas.inputs.examples import relative_path
from courseatlas.inputs.files import open_grid, plain, reading, sheet_names
from courseatlas.inputs.formats import FORMATS
from courseatlas.inputs.settings import FIELDS, Rules, Source
from courseatlas.inputs.tables import DAYS, SLOT, TableFile
from courseatlas.inputs.terms import order_terms
from courseatlas.inputs.values import Unreadable, date_order, days, numbers

NAMES = yaml.safe_load(Path(__file__).with_name("column_names.yml").read_bytes())
KNOWN = {
    plain(name)
    for table in NAMES.values()
    for field, specs in table.items()
    for spec in [field, *specs]
    for name in SLOT.findall(spec) or [spec]
}
KNOWN |= {plain(name) for log in FORMATS.values() for name in log.signature}
AT_RISK = re.compile(r"(?i)fail|withdr|drop|incomplete|not? (pass|credit)|^(D[+-]?|F|W|WF|NP|NC|U)$")
DROPPED = re.compile(r"(?i)drop|wait|cancel|withdr|unregist")
RULES, ANY = Rules(), Source(file=["any"])
REVIEW = "# REVIEW:"


def flow(value: Any) -> str:
    """One line of YAML, so that no name in a file can add a setting."""
    text = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=1e9, sort_keys=False)
    return " ".join(text.strip()[1:-1].splitlines())


def match_columns(table: str, header: list[str]) -> dict[str, str]:
    """The column, or template over columns, that each of a table's fields seems to be."""
    spelled, columns = {plain(name): name for name in header}, {}
    for field, others in NAMES[table].items():
        for spec in [field, *others]:
            if all(plain(name) in spelled for name in SLOT.findall(spec) or [spec]):
                found = SLOT.sub(lambda slot: f"{{{spelled[plain(slot[1])]}}}", spec)
                columns[field] = found if SLOT.search(spec) else spelled[plain(spec)]
                break
    return columns


def join_halves(entry: dict[str, Any], header: list[str], rows: pd.DataFrame) -> None:
    """A course that is a bare number needs its subject, and a term without digits its year."""
    spelled = {plain(name): name for name in header}
    for field, half, other in [("course", r"[A-Z]?\d+[A-Z]*", "subject"), ("term", r"\D+|\d", "year")]:
        texts = distinct(rows, field)
        if (
            texts
            and other in spelled
            and "{" not in entry["columns"][field]
            and all(re.fullmatch(half, text) for text in texts)
        ):
            entry["columns"][field] = f"{{{spelled[other]}}} {{{entry['columns'][field]}}}"


def recognise(header: list[str]) -> tuple[str, dict[str, Any]] | None:
    names = set(map(plain, header))
    for name, log in FORMATS.items():
        if names.issuperset(map(plain, log.signature)):
            return "events", {"format": name}
    fitting = {}
    for table, (required, _) in FIELDS.items():
        columns = match_columns(table, header)
        # A file about one offering seldom names it, and a key alone makes no table.
        lacking = [choice for choice in required if not columns.keys() & set(choice)]
        dated = table != "offerings" or "start" in columns
        if dated and len(columns) > 1 and (not lacking or (lacking == [("offering",)] and len(required) > 1)):
            exact = sum(plain(field) == plain(spec) for field, spec in columns.items())
            fitting[table] = (len(columns) + len(required) - 3 * len(lacking) + exact, columns)
    if "enrollments" in fitting:  # beside a title and no term, a bare "ID" is the course's
        columns = fitting["enrollments"][1]
        of_courses = (
            plain(columns["student"]) == "id"
            and "term" not in columns
            and "title" in match_columns("catalog", header)
        )
        fitting.pop("enrollments" if of_courses else "catalog", None)
    best = max(fitting, key=lambda table: fitting[table][0], default=None)
    return (best, {"columns": fitting[best][1]}) if best else None


def sample(table: str, entry: dict[str, Any], paths: list[Path], batches: int | None = None) -> pd.DataFrame:
    """Each field's distinct texts, in each file or only in its first batches. A log is never read whole."""
    parts = []
    for path in paths:
        with suppress(AtlasError), reading(path):  # `check` reports what cannot be read
            stream = TableFile(table, list(NAMES[table]), Source(**entry), path).texts(Counter())
            for rows in islice(stream, 3 if table == "events" else batches):
                parts.append(
                    pd.DataFrame({name: pd.Series(rows[name].unique(), dtype="str") for name in rows})
                )
    return pd.concat(parts or [pd.DataFrame()], ignore_index=True)


def distinct(rows: pd.DataFrame, field: str) -> list[str]:
    return sorted(set(rows[field].dropna()) - {""}) if field in rows else []


def date_notes(rows: pd.DataFrame) -> list[str]:
    texts, notes = pd.Series([text for field in DAYS for text in distinct(rows, field)], dtype="str"), []
    try:
        date_order([texts], ANY)
    except Unreadable as error:
        notes += [
            f"{REVIEW} is {error.value} day or month first? Keep one line, without its #.",
            "# time_format: '%d/%m/%Y'",
            "# time_format: '%m/%d/%Y'",
        ]
    try:
        days(texts.head(100), "%d/%m/%Y", ANY, dates_only=False)
    except Unreadable as error:
        notes += [
            f"{REVIEW} the dates have no year. Give it, or a school year such as 2024/25.",
            "# year: 2024",
        ] * ("year" in error.reason)
    return notes


def enrollment_notes(rows: pd.DataFrame) -> list[str]:
    lines = []
    if terms := distinct(rows, "term"):
        try:
            ordered = list(order_terms(terms, [], ANY))
            lines += [
                "",
                f"{REVIEW} terms are taken in this order. To change it, edit the list and remove its #.",
            ]
        except AtlasError:
            ordered = terms
            lines += [
                "",
                f"{REVIEW} the order of the terms is unknown. Put them oldest first and remove the #.",
            ]
        lines += [f"# terms: {flow(ordered)}"]
    lines += ["", "rules:", f"  min_students: {RULES.min_students}  # smaller courses are left out"]
    if statuses := distinct(rows, "status"):
        dropped = [
            name for name in statuses if name.casefold() in RULES.drop_statuses or DROPPED.search(name)
        ]
        lines += [f"  {REVIEW} the statuses are {flow(statuses[:30])}. Rows with these are left out:"]
        lines += [f"  drop_statuses: {flow(dropped)}"]
    return lines


def target_notes(rows: pd.DataFrame) -> list[str]:
    if outcomes := distinct(rows, "outcome"):
        guess = [name for name in outcomes if AT_RISK.search(name)]
        return [
            "",
            f"{REVIEW} the outcomes are {flow(outcomes[:30])}. Which mean at risk?",
            f"target: {flow({'at_risk': guess})}",
        ]
    top = numbers(pd.Series(distinct(rows, "grade"), dtype="str")).max()
    mark = 0.6 * next((scale for scale in (1, 5, 10, 20) if top <= scale), 100)
    return [
        "",
        f"{REVIEW} a learner whose grade is below this is at risk.",
        f"target: {{grade_below: {mark:g}}}",
    ]


def draft_settings(files: list[Path], out: Path) -> str:
    entries: dict[str, dict[str, Any]] = {}
    paths: dict[str, list[Path]] = {}
    lines = [
        f"# Look at each line marked REVIEW, then run: courseatlas check {flow(out.name)}",
        "",
        "name: Your institution",
    ]
    for path in dict.fromkeys(files):
        if not path.is_file():
            raise AtlasError(f"{path} is not a file.")
        name = relative_path(path.resolve(), out.resolve().parent)
        with reading(path):
            for sheet in sheet_names(path):
                grid = open_grid(
                    path,
                    Source(file=[name], sheet=sheet),
                    lambda row: len(KNOWN.intersection(map(plain, row))),
                )
                table, entry = recognise(grid.header) or ("", {})
                if table in ("enrollments", "catalog"):
                    join_halves(
                        entry,
                        grid.header,
                        sample(table, entry | {"file": name, "sheet": sheet}, [path], batches=1),
                    )
                entry = {"file": []} | ({"sheet": sheet} if sheet else {}) | entry
                if table and entries.setdefault(table, entry) | {"file": []} == entry | {"file": []}:
                    entries[table]["file"].append(name)
                    paths.setdefault(table, []).append(path)
                else:
                    why = (
                        f"it looks like {table}, but unlike the first such file"
                        if table
                        else "its columns are unknown"
                    )
                    lines.append(
                        f"{REVIEW} {flow(name + (f' ({sheet})' if sheet else ''))} is not used: {why}."
                    )
    if not entries:
        raise AtlasError("No file has the columns of a known table. docs/settings.md shows how to name them.")

    samples = {table: sample(table, entry, paths[table]) for table, entry in entries.items()}
    offerings = {name for rows in samples.values() for name in distinct(rows, "offering")}
    notes = []
    for table in (table for table in FIELDS if table in entries):
        entry, remarks = entries[table], []
        if "offering" in NAMES[table] and not distinct(samples[table], "offering"):
            remarks = [f"{REVIEW} no column names the offering. Every table must call it the same."]
            if len(paths[table]) > 1:
                entry.setdefault("columns", {})["offering"] = "{file}"
            else:
                entry["constants"] = {"offering": min(offerings, default="course")}
            samples[table] = sample(table, entry, paths[table])
        if table == "outcomes" and "outcome" not in entry["columns"]:
            try:
                numbers(pd.Series(distinct(samples[table], "grade"), dtype="str"))
            except Unreadable:  # letter grades
                entry["columns"]["outcome"] = entry["columns"].pop("grade")
                samples[table] = samples[table].rename(columns={"grade": "outcome"})
        entry["file"] = entry["file"] if len(entry["file"]) > 1 else entry["file"][0]
        lines += [
            "",
            f"{table}:",
            *(f"  {key}: {flow(value)}" for key, value in entry.items() if key != "columns"),
        ]
        if "columns" in entry:
            lines += [f"  columns:  {REVIEW} our field on the left, your column on the right"]
            lines += [f"    {field}: {flow(spec)}" for field, spec in entry["columns"].items()]
        lines += [f"  {line}" for line in remarks + date_notes(samples[table])]
        notes += {"enrollments": enrollment_notes, "outcomes": target_notes}.get(table, lambda _: [])(
            samples[table]
        )
    if "events" in entries:
        notes += [
            "",
            f"{REVIEW} the course's time zone, in which days are counted. Without it, UTC times stay UTC.",
            "# timezone: America/Chicago",
        ]
        notes += [
            f"# The resource types are {flow(distinct(samples['events'], 'resource')[:30])}. To group them:",
            "# resources: {content: [File, Page]}",
        ]
    return "\n".join([*lines, *notes, ""])
