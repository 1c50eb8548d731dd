"""A file's fields, checked, converted and streamed into a folder of the cache."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from courseatlas import AtlasError
from courseatlas.inputs import values
from courseatlas.inputs.files import reading
from courseatlas.inputs.grids import plain
from courseatlas.inputs.settings import FIELDS, Source
from courseatlas.inputs.tables import DAYS, TableFile

LARGE = ["enrollments", "events"]  # the other tables keep each row's place, for later messages
PROSE = ["outcome", "description", "title", "notes", "prerequisites", "exclusions", "cross_listed"]
PROSE += ["name", "adviser"]
# Words from these fields may be shown, since they name no person.
SHOWN = ["title", "major", "course", "department", "resource", "outcome", "offering", "description"]
LISTED = ["course", "term", "resource"]  # a report has all their values
ODD = re.compile(r"[^\w -]|  |[Tt]otal|TOTAL")  # an id with none of these needs no mending
GUARDED = r"""^(?:="(.*)"|[#'](.*))$"""  # how exports keep a spreadsheet from taking an id for a number
SECTION = r"^(\D+\d\w*)[-*]\w{1,4}(?: - .*)?$"
# Workday's and Colleague's columns, in which a title or a section follows the course's id.
COURSE_WITHIN = {"courselisting": r"^(.*?\d\w*) - .*", "coursesection": SECTION, "sectionname": SECTION}
COUNT = r"[^\pL#?]+|[\d.]+[eE]\+?\d+"
NOT_READ = dict.fromkeys(DAYS, ", or is no possible date in this file's format") | {
    "count": ", or is no count"
}
# A log may lose this share of its lines, or this many, but never half.
UNREADABLE_SHARE, UNREADABLE_LINES = 0.01, 5
# A log's date outside these years is a system's stand-in for none.
PLAUSIBLE = [date(year, 1, 1).toordinal() * values.DAY for year in (1990, 2100)]


def words_among(grades: pd.Series) -> pd.Series:
    return ~grades.str.contains(r"\d") & ~grades.isin(values.MISSING)


def converted(file: TableFile, field: str, texts: pd.Series, order: str) -> pd.Series:
    """Some values of a field. In a log, a time or a count that cannot be read is NaN."""
    table, source = file.table, file.source
    if field in DAYS and table == "events":
        found = values.moments(texts, order, source, dates_only=field == "time")
        return found.where(
            found.between(*PLAUSIBLE) | (found < values.FIRST_DATE * values.DAY) & (field == "day")
        )
    if field in DAYS:
        return values.days(texts, order, source, dates_only=field in ("start", "end"))
    if (field, table) == ("grade", "outcomes"):
        return values.numbers(texts.mask(words_among(texts), ""), source.decimal)
    if field == "count":
        counts = values.numbers(texts.where(texts.str.fullmatch(COUNT), ""), source.decimal, whole=True)
        return counts.where(counts >= 0)
    if field in ("mark", "pass_mark"):
        return values.numbers(texts, source.decimal)
    if field in PROSE:
        return texts.mask(texts.isin(values.MISSING), "").str.replace("\r\n?", "\n", regex=True)
    return identifiers(field, texts, file.specs.get(field, ""))


def identifiers(field: str, texts: pd.Series, column: str) -> pd.Series:
    if field == "course" and plain(column) in COURSE_WITHIN:
        texts = texts.str.replace(COURSE_WITHIN[plain(column)], r"\1", regex=True)
    if not ODD.search("_".join(texts.tolist())):
        return texts
    if field in ("student", "learner"):
        spoiled = texts.str.fullmatch(r"\d[.,]\d+E\+\d\d")
        values.refuse(texts, spoiled, "was rounded by a spreadsheet; export the ids as text")
        texts = texts.str.replace(GUARDED, r"\1\2", regex=True)
    if field in ("offering", "course"):
        values.refuse(texts, texts.str.fullmatch("(?i)(grand )?totals?:?"), "is a row of totals; remove it")
    if field in ("student", "learner", "level"):  # whole numbers that passed through floating point
        texts = texts.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    return texts.str.replace("[\\s\xa0]+", " ", regex=True)


def distinct_values(cells: pd.Series) -> tuple[np.ndarray | None, pd.Series]:
    """Each row's number among the values, and those; or just the rows, if they are not categories."""
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return None, cells
    return cells.array.codes.astype(np.int32), pd.Series(cells.cat.categories)


def typed(file: TableFile, rows: pd.DataFrame, order: str) -> pa.Table:
    required = {next(field for field in choice if field in rows) for choice in FIELDS[file.table][0]} | {
        "count"
    }
    problems, batch, lost = [], {}, np.zeros(len(rows), bool)
    for field in rows:
        codes, texts = distinct_values(rows[field])
        try:
            found = converted(file, field, texts, order)
        except values.Unreadable as error:
            line = rows[field].str.contains(error.value, regex=False).idxmax()
            problems.append(f"line {line}: {field} {error.value[:40]!r} {error.reason}.")
            continue
        blank = (found == "" if found.dtype == "str" else found.isna()).to_numpy()
        needed = field in required - {"major"} or (field == "term" and not blank.all())
        if needed and blank.any():
            blank = blank if codes is None else blank[codes]
            if file.table == "events":
                problem = f"{field} is blank{NOT_READ.get(field, '')}"
                file.unreadable(rows.index[blank & ~lost].tolist(), problem)
                file.tally["read"] -= int((blank & ~lost).sum())
                lost |= blank
            else:
                fix = "Fill it in, or leave such rows out with `where_not:`."
                problems.append(f"line {rows.index[blank.argmax()]}: {field} is blank. {fix}")
        if found.dtype == "str":
            batch[field] = pa.DictionaryArray.from_arrays(codes, pa.array(found, pa.string()), safe=False)
        else:
            batch[field] = pa.array(found) if codes is None else pa.array(found).take(codes)
        if (field, file.table) == ("grade", "outcomes"):
            batch["grade_word"] = pa.array(texts.where(words_among(texts), ""), pa.string()).take(codes)
    if problems:
        raise AtlasError("\n".join(f"{file.path.name}, {problem}" for problem in problems))
    if file.table not in LARGE:
        batch["place"] = pa.array(f"{file.path.name}, line " + rows.index.astype("str"))
    if file.table == "events":
        batch["moment"] = batch.pop("day", batch.pop("time", None)).cast(pa.int64(), safe=False)
    return pa.table(batch).filter(~lost) if lost.any() else pa.table(batch)


def batches(file: TableFile) -> Iterator[pa.Table]:
    stream = file.texts()
    first = list(islice(stream, 1))
    dated = [field for field in file.fields if field in DAYS]

    def ahead() -> Iterator[pd.DataFrame]:
        """The first batch nearly always settles the order of day and month; if not, the file is read ahead."""
        yield from first
        yield from TableFile(
            file.table, [field for field in file.fields if field != "alias"], file.source, file.path
        ).texts()

    try:
        columns = (pd.concat([distinct_values(rows[field])[1] for field in dated]) for rows in ahead())
        order = values.date_order(columns, file.source) if dated else ""
    except values.Unreadable as error:
        raise AtlasError(f"{file.path.name}: {error.value!r} {error.reason}.") from None
    for rows in chain(first, stream):
        yield typed(file, rows, order)


def visitors(batch: pa.Table) -> pa.Table:
    """Each way in which a log writes a person, with their first and last moments."""
    names = [name for name in ("offering", "learner", "alias") if name in batch.column_names]
    spans = batch.group_by(names, use_threads=False).aggregate([("moment", "min"), ("moment", "max")])
    return pa.table(
        {name: spans[name].cast(pa.string()) for name in names}
        | {"from": spans["moment_min"], "to": spans["moment_max"]}
    )


def refuse_damaged(file: TableFile) -> None:
    bad, good = file.tally["unreadable"], file.tally["read"]
    if bad and (bad >= good or bad > max(UNREADABLE_LINES, UNREADABLE_SHARE * (bad + good))):
        line, problem = min(file.unread.items())
        advice = " Mend them, or set `time_format:`" if "date" in problem else " Mend them"
        raise AtlasError(
            f"{file.path.name}, line {line}: {problem}. {bad:,} of {bad + good:,} lines cannot be read, "
            f"and a log may lose only {UNREADABLE_SHARE:.0%}.{advice}."
        )


def parse(table: str, fields: list[str], source: Source, path: Path, folder: Path) -> None:
    """Write rows.parquet unless no row is left, report.json and, for a log, people.parquet."""
    listed: dict[str, set[str]] = {}
    people, words, writer = [], list[str](), None
    with reading(path), ExitStack() as stack:
        file = TableFile(table, fields, source, path)
        for batch in filter(len, batches(file)):
            writer = writer or stack.enter_context(open_writer(folder / "rows.parquet", batch.schema))
            writer.write_table(batch)
            texts = {
                name: batch[name].chunk(0).dictionary.to_pylist()
                for name in {*LISTED, *SHOWN} & {*batch.column_names}
            }
            for name in texts.keys() & LISTED:
                listed.setdefault(name, set()).update(texts[name])
            if len(words) < 4 and not file.grid.encoding.lower().startswith("utf"):
                cells = (cell for name in SHOWN for cell in texts.get(name, []) if not cell.isascii())
                words += islice(
                    (word for cell in cells for word in re.findall(r"\S*[^\0-\x7f]\S*", cell)), 20
                )
            if table == "events":
                people.append(visitors(batch))
    refuse_damaged(file)
    if people:
        pq.write_table(pa.concat_tables(people), folder / "people.parquet")
    report: dict[str, Any] = {
        "file": path.name,
        "fields": file.fields if writer else [],
        "read": file.tally.pop("read", 0) + file.tally["unreadable"],
        "lost": dict(+file.tally),
        "unread": [f"line {line}: {problem}" for line, problem in file.unread.items()],
        "unused": file.unused,
        "encoding": file.grid.encoding,
        "words": [word[:20] for word in dict.fromkeys(words)][:4],
        **{name: sorted(found) for name, found in listed.items()},
    }
    (folder / "report.json").write_text(json.dumps(report))


def open_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """Categories are read back as plain text. Moments are nearly in order, so their differences are small."""
    timed = {"column_encoding": {"moment": "DELTA_BINARY_PACKED"}} if "moment" in schema.names else {}
    repeating = [name for name in schema.names if name != "moment"]
    return pq.ParquetWriter(
        path, schema, use_dictionary=repeating, write_statistics=False, store_schema=False, **timed
    )


def combined(table: str, source: Source, reports: list[dict[str, Any]]) -> dict[str, Any]:
    """One report on all of a table's files."""
    lost: dict[str, int] = {}
    for report in reports:
        lost |= {reason: lost.get(reason, 0) + count for reason, count in report["lost"].items()}
    read = sum(report["read"] for report in reports)
    used = [report for report in reports if report["fields"]]
    for report in reports:
        if (
            table == "events"
            and report["read"]
            and report["lost"].get("no offering") == report["read"]
            and source.format == "moodle"
        ):
            raise AtlasError(
                f"{report['file']}: its name does not say the offering. Name it with `constants: {{offering: ...}}`."
            )
    if not used:
        causes = ", ".join(f"{count:,} to `{reason}`" for reason, count in lost.items())
        fix = " Name it with `constants: {offering: ...}`." if "no offering" in lost else ""
        problem = f"lost every row: {causes}.{fix}" if read else "is empty: it has no rows."
        raise AtlasError(f"{table}: {', '.join(source.file)} {problem}")
    for report in used:
        if odd := ", ".join(sorted((set(report["fields"]) ^ set(used[0]["fields"])) - {"day", "time"})):
            raise AtlasError(f"{report['file']} and an earlier file differ: only one has {odd}.")
    lists = {
        name: list(dict.fromkeys(value for report in reports for value in report.get(name, [])))
        for name in [*LISTED, "unused"]
    }
    return {"files": len(reports), "read": read, "lost": lost, **lists}
