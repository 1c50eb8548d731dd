"""A table's files, mapped onto its fields and streamed into one Parquet file."""

import glob
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from courseatlas import AtlasError
from courseatlas.inputs import values
from courseatlas.inputs.files import open_grid, plain, reading
from courseatlas.inputs.formats import FORMATS, Format
from courseatlas.inputs.settings import FIELDS, Source

DAYS = ["day", "time", "joined", "left", "returned", "start", "end"]
LARGE = ["enrollments", "events"]  # the other tables keep each row's place, for later messages
SLOT = re.compile(r"\{([^{}]+)\}")
QUOTED = re.compile(r'"([^"]+)"')


def find_files(table: str, source: Source, folder: Path) -> list[Path]:
    files = []
    for name in source.file:
        path = Path(name.replace("\\", "/")).expanduser()
        matches = sorted(glob.glob(str(path), root_dir=folder, recursive=True))
        found = [folder / path] if (folder / path).is_file() else [folder / match for match in matches]
        if not found:
            raise AtlasError(f"{table}: no file matches {name!r}. Paths are relative to the settings file.")
        files += [
            file for file in found if file.is_file() and not file.name.startswith("~$")
        ]  # Excel's locks
    return list(dict.fromkeys(files))


class TableFile:
    """One file of a table."""

    def __init__(self, table: str, fields: list[str], source: Source, path: Path) -> None:
        self.table, self.source, self.path = table, source, path
        given, log = source.columns | source.constants, FORMATS.get(source.format or "", Format([], {}))
        self.sql = {
            field: sql for field, sql in log.fields.items() if field.replace("alias", "learner") not in given
        }
        taken = {*given, *map(plain, source.columns.values())}
        own = [] if self.sql else [field for field in fields if field not in taken]
        named = [name for spec in source.columns.values() for name in SLOT.findall(spec) or [spec]]
        named += [name for name in source.where | source.where_not if name not in given | self.sql]
        named += log.signature
        optional = own + [name for sql in self.sql.values() for name in QUOTED.findall(sql)]
        wanted = set(map(plain, named + optional))

        expected = list(dict.fromkeys(optional)) if self.sql else []
        self.grid = open_grid(
            path,
            source,
            lambda row: len(wanted.intersection(map(plain, row))),
            [name for name in expected if name != "file"],
        )
        header = list(map(plain, self.grid.header))
        self.used = {i: name for i, name in enumerate(header) if name in wanted}
        self.unused = [name for i, name in enumerate(self.grid.header) if name and i not in self.used]
        self.specs = {field: field for field in own if plain(field) in header} | source.columns
        self.fields = [field for field in [*fields, "alias"] if field in self.specs | given | self.sql]
        choices = FIELDS[table][0]
        standard = [field for choice in choices for field in choice] + FIELDS[table][1]
        missing = [repr(name) for name in dict.fromkeys(named) if plain(name) not in [*header, "file"]]
        for choice in choices + [(field,) for field in fields if field not in standard]:
            missing += [] if set(choice) & set(self.fields) else [" or ".join(map(repr, choice))]
        if missing:
            # With no known name in it, the first row may be a person's data and not a header.
            safe = self.used or not re.search(r"\d|@", "".join(self.grid.header))
            has = f"It has {', '.join(filter(None, self.grid.header[:40]))}." if safe else "Has it no header?"
            fix = "Map a field with `columns:`, or give it one value with `constants:`."
            raise AtlasError(f"{path.name} has no column {', '.join(missing)} for {table}. {has} {fix}")
        if twice := [self.grid.header[i] for i, name in self.used.items() if header.count(name) > 1]:
            raise AtlasError(f"{path.name} has more than one column named {twice[0]!r}.")

    def mapped(self, raw: pd.DataFrame) -> pd.DataFrame:
        rows = pd.DataFrame(self.source.constants, index=raw.index)
        for field, spec in self.specs.items():
            if not SLOT.search(spec):
                rows[field] = raw[plain(spec)]
                continue
            start, *pieces = SLOT.split(spec)
            text = pd.Series(start, index=raw.index)
            for name, between in zip(pieces[::2], pieces[1::2], strict=True):
                text = text + raw[plain(name)].astype("str") + between
            rows[field] = text.str.strip().mask(text == SLOT.sub("", spec), "")
        if self.sql:
            import duckdb

            def column(match: re.Match[str]) -> str:
                name = f'"{plain(match[1])}"' if plain(match[1]) in raw else "''"
                return rf"(CASE WHEN {name} NOT IN ('', '\N', 'NULL') THEN {name} END)"

            select = [
                f"coalesce({QUOTED.sub(column, sql)}, '') AS {field}" for field, sql in self.sql.items()
            ]
            with duckdb.connect() as database:
                found = (
                    database.from_arrow(pa.table(raw.astype("str")))
                    .select(", ".join(select))
                    .to_arrow_table()
                )
            rows[list(self.sql)] = found.to_pandas().set_index(raw.index)
        return rows[self.fields].astype("category")

    def texts(self, tally: Counter[str]) -> Iterator[pd.DataFrame]:
        """The fields as text, for the rows kept. `tally` counts the rows read, and those left out by reason."""
        for raw in self.grid.read(list(self.used)):
            tally["read"] += len(raw)
            repeated = np.full(len(raw), len(self.used) > 1)
            for i in self.used:
                repeated &= repeated.any() and (raw[i] == self.grid.header[i].strip()).to_numpy()
            raw = raw.rename(columns=self.used)
            if "file" not in raw and (self.sql or "{file}" in str(self.specs)):
                raw["file"] = re.sub(r"\.\w+(\.gz)?$", "", self.path.name)
            rows, losses = self.mapped(raw), {"a repeated header": repeated}
            for setting in ("where", "where_not"):
                for name, listed in getattr(self.source, setting).items():
                    cells = raw[plain(name)] if plain(name) in raw else rows[name]
                    among = cells.cat.categories.str.lower().isin([value.strip().lower() for value in listed])
                    losses[f"{setting} {name}"] = among[cells.cat.codes] != (setting == "where")
            if self.sql:  # platforms also log visitors, scheduled jobs and pages outside any course
                for field in ("offering", "learner", "resource"):
                    losses[f"no {field}"] = (rows[field] == "").to_numpy()
            gone = np.zeros(len(raw), bool)
            for reason, lost in losses.items():
                tally[reason] += int((lost & ~gone).sum())
                gone |= lost
            yield rows[~gone] if gone.any() else rows

    def typed(self, field: str, texts: pd.Series, order: str) -> pd.Series:
        """Some distinct values of a field, converted."""
        if field in DAYS:
            return values.days(texts, order, self.source, dates_only=field in ("time", "start", "end"))
        if field in ("mark", "count") or (field, self.table) == ("grade", "outcomes"):
            letters = texts.str.fullmatch("[A-FPW][+-]?|Pass|Fail") & (field == "grade")
            values.refuse(texts, letters, "is not a number; read it as `columns: {outcome: grade}`")
            found = values.numbers(texts, self.source.decimal, whole=field == "count")
            values.refuse(texts, ~(found >= 0) & (field == "count"), "is not a count")
            return found
        if field in ("outcome", "description", "title", "notes"):
            return texts.mask(texts.isin(values.MISSING), "").str.replace("\r\n?", "\n", regex=True)
        if field in ("student", "learner"):
            spoiled = texts.str.fullmatch(r"\d[.,]\d+E\+\d\d")
            values.refuse(texts, spoiled, "was rounded by a spreadsheet; export the ids as text")
        if field in ("offering", "course"):
            values.refuse(
                texts, texts.str.fullmatch("(?i)(grand )?totals?:?"), "is a row of totals; remove it"
            )
        if field in ("student", "learner", "level"):  # whole numbers that passed through floating point
            texts = texts.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
        return texts.str.replace("[\\s\xa0]+", " ", regex=True)

    def batches(self, tally: Counter[str]) -> Iterator[pa.Table]:
        dated = [field for field in self.fields if field in DAYS]
        stream = filter(len, self.texts(tally))
        first = list(islice(stream, 1))
        try:  # the first batch nearly always settles the order; if not, the file is read ahead
            ahead = chain(first, self.texts(Counter()))
            columns = (
                pd.concat([rows[field].drop_duplicates().astype("str") for field in dated]) for rows in ahead
            )
            order = values.date_order(columns, self.source) if dated else ""
        except values.Unreadable as error:
            raise AtlasError(f"{self.path.name}: {error.value!r} {error.reason}.") from None
        chosen = {next(field for field in choice if field in self.fields) for choice in FIELDS[self.table][0]}
        for rows in chain(first, stream):
            problems, batch = [], {}
            for field in self.fields:
                codes, used = pd.factorize(rows[field].cat.codes)
                try:
                    found = self.typed(field, pd.Series(rows[field].cat.categories[used]), order)
                except values.Unreadable as error:
                    line = rows[field].str.contains(error.value, regex=False).idxmax()
                    problems.append(f"line {line}: {field} {error.value[:40]!r} {error.reason}.")
                    continue
                blank = (found.isna() if field in DAYS else found == "").to_numpy()
                if blank.any() and (
                    field in chosen - {"outcome", "grade"} or (field == "term" and not blank.all())
                ):
                    fix = "Fill it in, or leave such rows out with `where_not:`."
                    problems.append(f"line {rows.index[blank[codes].argmax()]}: {field} is blank. {fix}")
                batch[field] = pa.array(found).take(codes)
            if problems:
                raise AtlasError("\n".join(f"{self.path.name}, {problem}" for problem in problems))
            if self.table not in LARGE:
                batch["place"] = pa.array(f"{self.path.name}, line " + rows.index.astype("str"))
            if "time" in batch:
                batch.setdefault("day", batch.pop("time"))
            yield pa.table(batch)


def refuse_rows(rows: pd.DataFrame, bad: pd.Series, problem: str) -> None:
    """Name the first bad row by its place, since its cells may identify a person."""
    if bad.any():
        more = f" ({bad.sum():,} rows in all)" if bad.sum() > 1 else ""
        raise AtlasError(f"{rows['place'][bad].iloc[0]}: {problem}{more}.")


def distinct(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    rows = rows.drop_duplicates(rows.columns.drop("place")).reset_index(drop=True)
    refuse_rows(
        rows, rows.duplicated(key), f"an earlier row has the same {' and '.join(key)} but other values"
    )
    return rows


def with_defaults(rows: pd.DataFrame, **defaults: Any) -> pd.DataFrame:
    return rows.assign(**{name: value for name, value in defaults.items() if name not in rows})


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
                for batch in file.batches(tally):
                    writer = writer or pq.ParquetWriter(target, batch.schema, write_statistics=False)
                    if odd := ", ".join(sorted(set(batch.schema.names) ^ set(writer.schema.names))):
                        raise AtlasError(f"{path.name} and an earlier file differ: only one has {odd}.")
                    writer.write_table(batch.select(writer.schema.names))
            unused += file.unused
        except AtlasError as error:
            problems.append(str(error))
    read, tally = tally.pop("read", 0), +tally
    if writer:
        writer.close()
    elif not problems:
        lost = ", ".join(f"{count:,} to `{reason}`" for reason, count in tally.items())
        fix = " Name it with `constants: {offering: ...}`." * ("no offering" in tally)
        problem = f"lost every row: {lost}.{fix}" if read else "is empty: it has no rows."
        problems.append(f"{table}: {', '.join(source.file)} {problem}")
    if problems:
        raise AtlasError("\n".join(problems))
    return {"files": len(files), "read": read, "lost": dict(tally), "unused": list(dict.fromkeys(unused))}
