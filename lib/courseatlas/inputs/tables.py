"""One file of a table, mapped onto the table's fields as text."""

import glob
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from courseatlas import AtlasError
from courseatlas.inputs.files import open_grid
from courseatlas.inputs.formats import FORMATS, Format, moodle_names
from courseatlas.inputs.grids import as_text, in_use, plain, select, trimmed
from courseatlas.inputs.settings import FIELDS, Source
from courseatlas.inputs.statuses import WORDS

DAYS = ["day", "time", "joined", "left", "returned", "start", "end"]
SLOT = re.compile(r"\{([^{}]+)\}")
QUOTED = re.compile(r'"([^"]+)"')
CRN_ADVICE = (
    "A CRN names a section, not a course: join the sections table (Banner's SSBSECT) on term and CRN "
    "to get the subject and number."
)
TEST_STUDENTS = ["student, test", "test student"]


def find_files(table: str, source: Source, folder: Path) -> list[Path]:
    files = []
    for name in source.file:
        path = Path(name.replace("\\", "/")).expanduser()
        matches = sorted(glob.glob(str(path), root_dir=folder, recursive=True))
        found = [folder / path] if (folder / path).is_file() else [folder / match for match in matches]
        found = [file for file in found if file.is_file() and not file.name.startswith("~$")]  # Excel's locks
        if not found:
            raise AtlasError(f"{table}: no file matches {name!r}. Paths are relative to the settings file.")
        files += found
    return list(dict.fromkeys(files))


def among(cells: pd.Series, values: list[str]) -> np.ndarray:
    cells = cells.astype("category")
    found = cells.cat.categories.str.lower().isin([value.strip().lower() for value in values])
    return found[cells.cat.codes]


def repeats(column: pa.Array) -> bool:
    return len(column[:1000].unique()) <= 500


def with_nulls(column: pa.Array) -> pa.Array:
    """Text in which a blank is NULL. DuckDB works out a function of a dictionary once for each value."""
    encoded = (
        column.dictionary_encode("encode") if pa.types.is_string(column.type) and repeats(column) else None
    )
    texts = trimmed(column if encoded is None else encoded.dictionary)
    texts = pc.if_else(pc.is_in(texts, pa.array(["", "\\N", "NULL"])), None, texts)
    return texts if encoded is None else pa.DictionaryArray.from_arrays(encoded.indices, texts, safe=False)


class Cells(dict):
    """A batch's columns by name, each turned into categories when first used."""

    def __init__(self, columns: dict[str, pa.Array], lines: np.ndarray) -> None:
        self.columns, self.index = columns, pd.Index(lines)

    def __missing__(self, name: str) -> pd.Series:
        return self.setdefault(name, self.series(self.columns[name]))

    def series(self, column: pa.Array, timed: bool = False) -> pd.Series:
        """Times stay plain text if they seldom repeat."""
        if timed and not repeats(column):
            return pd.Series(trimmed(column), self.index, "str")
        return pd.Series(as_text(column), self.index)

    def equal_to(self, columns: Sequence[tuple[str | None, pa.Array, str]]) -> np.ndarray:
        """The rows in which each column (a name, its cells) holds its text."""
        match = np.ones(len(self.index), bool)
        # Categories are the cheapest to compare, and mostly leave no row for the other columns.
        for name, column, text in sorted(columns, key=lambda each: each[0] not in self):
            if name in self:
                match &= self[name].array == text
            elif not pa.types.is_nested(column.type):
                texts = trimmed(column.filter(match))
                match[match] = pc.equal(texts, text).to_numpy(zero_copy_only=False)
            if not match.any():
                break
        return match


class TableFile:
    """`tally` counts the rows read, and those left out by reason. `unread` has a log's first bad lines."""

    def __init__(self, table: str, fields: list[str], source: Source, path: Path) -> None:
        self.table, self.source, self.path = table, source, path
        self.tally: Counter[str] = Counter()
        self.unread: dict[int, str] = {}
        given = source.columns | source.constants
        log = FORMATS.get(source.format or "", Format([], {}))
        self.sql = {
            field: sql for field, sql in log.fields.items() if field.replace("alias", "learner") not in given
        }

        # Columns are asked for in three ways: by the settings, by a log format, or by a field's own name.
        named = [name for spec in source.columns.values() for name in SLOT.findall(spec) or [spec]]
        named += [name for name in source.where | source.where_not if name not in given | self.sql]
        in_sql = list(dict.fromkeys(name for sql in self.sql.values() for name in QUOTED.findall(sql)))
        taken = {*given, *map(plain, source.columns.values())}
        required, optional = FIELDS[table]
        standard = [field for choice in required for field in choice] + optional
        extra = [field for field in fields if field not in standard]  # these may repeat a mapped column
        own = (
            []
            if log.fields
            else [field for field in fields if field not in (given if field in extra else taken)]
        )
        self.find_header({*map(plain, named + own + in_sql)}, [name for name in in_sql if name != "file"])

        header = list(map(plain, self.grid.header))
        self.specs = {field: field for field in own if plain(field) in header} | source.columns
        self.fields = [field for field in [*fields, "alias"] if field in self.specs | given | self.sql]
        missing = [repr(name) for name in dict.fromkeys(named) if plain(name) not in [*self.used, "file"]]
        for choice in log.lacks(self.english(self.grid.header)):
            missing.append(" or ".join(map(repr, choice.split("|"))))
        self.refuse_missing(missing, required + [(field,) for field in extra])
        if twice := [self.grid.header[i] for name, i in self.used.items() if header.count(name) > 1]:
            raise AtlasError(f"{path.name} has more than one column named {twice[0]!r}.")

    def find_header(self, wanted: set[str], json_keys: list[str]) -> None:
        """Open the file at the row with most of the wanted names, and note where each of them is."""

        def score(row: list[str]) -> int:
            return len(wanted.intersection([*map(plain, row), *self.english(row, by_order=False)]))

        self.grid = open_grid(self.path, self.source, score, json_keys)
        header = list(map(plain, self.grid.header))
        english = self.english(self.grid.header)
        self.gradebook = self.table == "outcomes" and {"student", "id", "sisloginid"} <= set(header)
        if self.gradebook:
            wanted = wanted | {"student", "id"}
        self.used = {name: i for names in (english, header) for i, name in enumerate(names) if name in wanted}
        self.unused = [
            name for i, name in enumerate(self.grid.header) if name and i not in self.used.values()
        ]

    def english(self, header: list[str], by_order: bool = True) -> list[str]:
        return moodle_names(header, by_order) if self.source.format == "moodle" else list(map(plain, header))

    def refuse_missing(self, missing: list[str], required: list[tuple[str, ...]]) -> None:
        for choice in required:
            if set(choice).isdisjoint(self.fields):
                missing.append(" or ".join(map(repr, choice)))
        if not missing:
            return
        # With no known name in it, the first row may be a person's data and not a header.
        safe = self.used or not re.search(r"\d|@", "".join(self.grid.header))
        has = f"It has {', '.join(filter(None, self.grid.header[:40]))}." if safe else "Has it no header?"
        fix = "Map a field with `columns:`, or give it one value with `constants:`."
        if "'course'" in missing and any(plain(name).endswith("crn") for name in self.grid.header):
            fix = CRN_ADVICE
        raise AtlasError(f"{self.path.name} has no column {', '.join(missing)} for {self.table}. {has} {fix}")

    def unreadable(self, lines: list[int], problem: str) -> None:
        """A log may lose a few lines. Any other table may not."""
        if self.table != "events":
            raise AtlasError(f"{self.path.name}, line {lines[0]}: {problem}. Mend or remove that line.")
        self.tally["unreadable"] += len(lines)
        self.unread = dict(sorted((self.unread | dict.fromkeys(lines[:3], problem)).items())[:3])

    def filled(self, template: str, cells: Cells) -> pd.Series:
        start, *pieces = SLOT.split(template)
        text = pd.Series(start, index=cells.index)
        for name, between in zip(pieces[::2], pieces[1::2], strict=True):
            text = text + cells[plain(name)].astype("str") + between
        return text.str.strip().mask(text == SLOT.sub("", template), "").astype("category")

    def queried(self, cells: Cells) -> dict[str, pd.Series]:
        """The fields of a log format."""
        names = {plain(name) for sql in self.sql.values() for name in QUOTED.findall(sql)}
        given = {name: with_nulls(column) for name, column in cells.columns.items() if name in names}

        def column(match: re.Match[str]) -> str:
            return f'"{plain(match[1])}"' if plain(match[1]) in given else "NULL::VARCHAR"

        expressions = [f'{QUOTED.sub(column, sql)} AS "as {field}"' for field, sql in self.sql.items()]
        found = select(given | {"any row": pa.nulls(len(cells.index))}, expressions)
        return {
            field: cells.series(texts, field in DAYS) for field, texts in zip(self.sql, found, strict=True)
        }

    def mapped(self, cells: Cells) -> pd.DataFrame:
        rows = self.queried(cells) if self.sql else {}
        for field, value in self.source.constants.items():
            rows[field] = pd.Series(
                pd.Categorical.from_codes(np.zeros(len(cells.index), np.int8), [value]), cells.index
            )
        for field, spec in self.specs.items():
            if SLOT.search(spec):
                rows[field] = self.filled(spec, cells)
            elif field in DAYS:
                rows[field] = cells.series(cells.columns[plain(spec)], timed=True)
            else:
                rows[field] = cells[plain(spec)]
        return pd.DataFrame(rows, copy=False)

    def losses(self, cells: Cells, rows: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
        if len(self.used) > 1:
            named = [
                (name, cells.columns[name], self.grid.header[i].strip()) for name, i in self.used.items()
            ]
            yield "a repeated header", cells.equal_to(named)
        for setting in ("where", "where_not"):
            for name, listed in getattr(self.source, setting).items():
                column = cells[plain(name)] if plain(name) in cells.columns else rows[name]
                yield f"{setting} {name}", among(column, listed) != (setting == "where")
        if self.gradebook:
            yield (
                "Canvas's points possible and test student",
                among(cells["id"], [""]) | among(cells["student"], TEST_STUDENTS),
            )
        if "mark" in rows:
            yield "marked absent", among(rows["mark"], WORDS["absent"])
        for reason in rows["ignored"].cat.categories.drop("", errors="ignore") if "ignored" in rows else []:
            yield reason, among(rows["ignored"], [reason])

    def refuse_mixed_courses(self, rows: pd.DataFrame, seen: dict[str, set[str]]) -> None:
        for offering, course in rows[["offering", "within"]].drop_duplicates().to_numpy():
            seen.setdefault(offering, set()).update({course} - {""})
            if len(seen[offering]) > 1:
                raise AtlasError(
                    f"{self.path.name} holds several courses, as a site-wide log does, and most rows do not say "
                    "which. Download each course's log from the course's own Reports > Logs."
                )

    def texts(self) -> Iterator[pd.DataFrame]:
        """The fields as text, for the rows kept, indexed by line."""
        courses: dict[str, set[str]] = {}
        names = {i: name for name, i in self.used.items()}
        for lines, columns in self.grid.read(list(names), self.unreadable):
            cells = Cells({name: columns[i] for name, i in self.used.items()}, lines)
            if "file" not in self.used and ('"file"' in str(self.sql) or "{file}" in str(self.specs)):
                cells.columns["file"] = pa.repeat(re.sub(r"\.\w+(\.gz)?$", "", self.path.name), len(lines))
            rows = self.mapped(cells)
            gone = cells.equal_to([(names.get(i), column, "") for i, column in columns.items()])
            self.tally["read"] += len(lines) - int(gone.sum())
            for reason, lost in self.losses(cells, rows):
                self.tally[reason] += int((lost & ~gone).sum())
                gone |= lost
            if "within" in rows:
                self.refuse_mixed_courses(rows[~gone], courses)
            if self.source.format:  # platforms also log visitors, scheduled jobs and pages outside any course
                for field in ("offering", "learner", "resource"):
                    lost = among(rows[field], [""])
                    self.tally[f"no {field}"] += int((lost & ~gone).sum())
                    gone |= lost
            if not gone.all():
                yield rows.loc[~gone, self.fields].apply(in_use) if gone.any() else rows[self.fields]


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
