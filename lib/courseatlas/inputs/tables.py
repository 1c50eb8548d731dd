"""A table's files, mapped onto its fields and streamed into one Parquet file."""

import glob
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from courseatlas import AtlasError
from courseatlas.inputs import values
from courseatlas.inputs.files import open_grid, plain, reading
from courseatlas.inputs.formats import FORMATS
from courseatlas.inputs.settings import FIELDS, Source

DAYS = ["day", "time", "joined", "left", "returned", "start", "end"]
COURSES = ["course", "course_a", "course_b"]
LARGE = ["enrollments", "events"]  # the other tables keep each row's place, for later messages
SLOT = r"\{([^{}]+)\}"
QUOTED = r'"([^"]+)"'


def find_files(table: str, source: Source, folder: Path) -> list[Path]:
    path = folder / Path(source.file.replace("\\", "/")).expanduser()
    pattern = Path(glob.escape(str(folder))) / Path(source.file.replace("\\", "/")).expanduser()
    matches = [path] if path.is_file() else map(Path, sorted(glob.glob(str(pattern), recursive=True)))
    files = [file for file in matches if file.is_file() and not file.name.startswith("~$")]  # Excel's locks
    if not files:
        raise AtlasError(
            f"{table}: no file matches {source.file!r}. Paths are relative to the settings file."
        )
    return files


class TableFile:
    """One file of a table. `tally` counts the rows read, and those left out by reason."""

    def __init__(self, table: str, fields: list[str], source: Source, path: Path) -> None:
        self.table, self.source, self.path = table, source, path
        self.tally: Counter[str] = Counter()
        given = source.columns | source.constants
        log = FORMATS[source.format] if source.format else None
        self.sql = {field: sql for field, sql in (log.fields if log else {}).items() if field not in given}
        own = [field for field in fields if field not in given and not log]
        named = [name for spec in source.columns.values() for name in re.findall(SLOT, spec) or [spec]]
        named += [name for name in source.where if name not in given and name not in self.sql]
        named += log.signature if log else []
        wanted = {plain(name) for name in named + own}

        def names(header: list[str]) -> list[str]:
            return [
                plain(re.sub(r"^(value|key)\.", "", name) if source.format == "canvas" else name)
                for name in header
            ]

        self.grid = open_grid(path, source, lambda row: len(wanted.intersection(names(row))))
        self.header = header = names(self.grid.header)
        self.specs = {field: field for field in own if plain(field) in header} | source.columns
        self.fields = [field for field in fields if field in self.specs | source.constants | self.sql]
        missing = [repr(name) for name in dict.fromkeys(named) if plain(name) not in header]
        for choice in FIELDS[table][0] + [
            (field,)
            for field in fields
            if table == "outcomes"
            and field not in ("outcome", "grade", "joined", "left", "offering", "learner")
        ]:
            if not set(choice) & set(self.fields):
                missing.append(" or ".join(map(repr, choice)))
        if missing:
            # With no known name in it, the first row may be a person's data and not a header.
            known = wanted.intersection(header) or not re.search(r"\d|@", "".join(self.grid.header))
            has = (
                f"It has {', '.join(filter(None, self.grid.header[:40]))}"
                if known
                else "Is its header missing?"
            )
            fix = "Map a field with `columns:`, or give it one value with `constants:`."
            raise AtlasError(f"{path.name} has no column {', '.join(missing)} for {table}. {fix} {has}")
        used = wanted | {plain(name) for sql in self.sql.values() for name in re.findall(QUOTED, sql)}
        self.used = [i for i, name in enumerate(header) if name in used]
        self.unused = [name for i, name in enumerate(self.grid.header) if name and i not in self.used]
        if twice := [self.grid.header[i] for i in self.used if header.count(header[i]) > 1]:
            raise AtlasError(f"{path.name} has more than one column named {twice[0]!r}.")

    def mapped(self, raw: pd.DataFrame) -> pd.DataFrame:
        rows = pd.DataFrame(self.source.constants, index=raw.index, dtype="str")
        for field, spec in self.specs.items():
            pieces = re.split(SLOT, spec) if re.search(SLOT, spec) else ["", spec, ""]
            if len(pieces) == 3 and not pieces[0] + pieces[2]:
                rows[field] = raw[plain(pieces[1])]
            else:
                text: Any = pieces[0]
                for name, between in zip(pieces[1::2], pieces[2::2], strict=True):
                    text = text + raw[plain(name)] + between
                blank = (raw[[plain(name) for name in pieces[1::2]]] == "").all(axis=1)
                rows[field] = text.str.strip().mask(blank, "")
        if self.sql:
            import duckdb

            def column(match: re.Match[str]) -> str:
                return f"nullif(\"{plain(match[1])}\", '')" if plain(match[1]) in raw else "NULL::VARCHAR"

            select = [
                f"coalesce({re.sub(QUOTED, column, sql)}, '') AS {field}" for field, sql in self.sql.items()
            ]
            with duckdb.connect() as database:
                found = database.from_arrow(pa.table(raw)).select(", ".join(select)).to_arrow_table()
            rows[list(self.sql)] = found.to_pandas().set_index(raw.index)
        return rows[self.fields]

    def texts(self) -> Iterator[pd.DataFrame]:
        """The fields as text, for the rows that `where` keeps."""
        self.tally.clear()
        for raw in self.grid.read(self.used):
            raw.columns = [self.header[i] for i in self.used]
            self.tally["read"] += len(raw)
            rows = self.mapped(raw)
            repeated = pd.Series(len(self.used) > 1, index=raw.index)
            for i in self.used:
                if repeated.any():
                    repeated &= raw[self.header[i]] == self.grid.header[i].strip()
            losses = {"a repeated header": repeated}
            for name, kept in self.source.where.items():
                cells = raw[plain(name)] if plain(name) in raw else rows[name]
                losses[f"where {name}"] = ~cells.str.lower().isin([value.strip().lower() for value in kept])
            if self.sql:  # platforms also log visitors, scheduled jobs and pages outside any course
                losses |= {f"no {field}": rows[field] == "" for field in ("learner", "offering", "resource")}
            gone = pd.Series(False, index=raw.index)
            for reason, lost in losses.items():
                self.tally[reason] += int((lost & ~gone).sum())
                gone |= lost
            yield rows[~gone] if gone.any() else rows

    def typed(self, field: str, texts: pd.Series, order: str) -> pd.Series:
        if field in DAYS:
            dates_only = field in ("time", "start", "end")
            return values.by_value(
                texts, partial(values.days, order=order, source=self.source, dates_only=dates_only)
            )
        if field in ("mark", "count") or (field, self.table) == ("grade", "outcomes"):
            found = values.by_value(
                texts, partial(values.numbers, decimal=self.source.decimal, whole=field == "count")
            )
            values.refuse(texts, ~(found >= 0) & (field == "count"), "is not a count")
            return found
        if field in COURSES:
            return values.by_value(texts, lambda ids: ids.str.replace("[\\s\xa0]+", " ", regex=True))
        if field in ("outcome", "description", "title"):
            return texts.mask(texts.isin(values.MISSING), "").str.replace("\r\n?", "\n", regex=True)
        return texts

    def rows(self) -> Iterator[pd.DataFrame]:
        dated = [field for field in self.fields if field in DAYS]
        try:
            columns = (pd.concat([rows[field] for field in dated]) for rows in self.texts())
            order = values.date_order(columns, self.source) if dated else ""
        except values.Unreadable as error:
            raise AtlasError(f"{self.path.name}: {error.value!r} {error.reason}.") from None
        choices = [[field for field in choice if field in self.fields] for choice in FIELDS[self.table][0]]
        required = [choice[0] for choice in choices if choice[0] not in ("outcome", "grade")]
        for rows in self.texts():
            problems = []
            for field in self.fields:
                texts = rows[field]
                try:
                    rows[field] = self.typed(field, texts, order)
                except values.Unreadable as error:
                    line = texts.index[texts.str.contains(error.value, regex=False)][0]
                    problems.append(
                        f"{self.path.name}, line {line}: {field} {error.value[:40]!r} {error.reason}."
                    )
                    continue
                blank = rows[field].isna() if field in DAYS else texts == ""
                if field in required and blank.any():
                    more = f" (and on {blank.sum() - 1:,} or more later lines)" if blank.sum() > 1 else ""
                    problems.append(f"{self.path.name}, line {blank.idxmax()}: {field} is blank{more}.")
            if problems:
                raise AtlasError("\n".join(problems))
            if self.table not in LARGE:
                rows["place"] = f"{self.path.name}, line " + rows.index.astype("str")
            if "time" in rows:
                rows["day"] = rows.get("day", rows.pop("time"))
            yield rows


def read_table(
    table: str, fields: list[str], source: Source, files: list[Path], target: Path
) -> dict[str, Any]:
    """Write the table to `target`, and return what was read and lost."""
    tally: Counter[str] = Counter()
    problems, unused, writer = [], [], None
    for path in files:
        try:
            with reading(path):
                file = TableFile(table, fields, source, path)
                for rows in filter(len, file.rows()):
                    batch = pa.Table.from_pandas(rows, preserve_index=False).replace_schema_metadata()
                    writer = writer or pq.ParquetWriter(
                        target, batch.schema, write_statistics=["offering", "day"]
                    )
                    if odd := set(batch.schema.names) ^ set(writer.schema.names):
                        raise AtlasError(
                            f"{path.name} and an earlier file differ: one lacks {', '.join(sorted(odd))}."
                        )
                    writer.write_table(batch.select(writer.schema.names))
            tally += file.tally
            unused += file.unused
        except AtlasError as error:
            problems.append(str(error))
    if writer:
        writer.close()
    read = tally.pop("read", 0)
    if not writer and not problems:
        lost = ", ".join(f"{count:,} to `{reason}`" for reason, count in tally.items())
        problems.append(
            f"{table}: {source.file} " + (f"lost every row: {lost}." if read else "is empty: it has no rows.")
        )
    if problems:
        raise AtlasError("\n".join(problems))
    return {"files": len(files), "read": read, "lost": dict(tally), "unused": list(dict.fromkeys(unused))}
