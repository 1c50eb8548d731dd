"""One file, of whatever type, as a header and a stream of text cells."""

import csv
import gzip
import io
import json
import math
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from courseatlas import DISK_FULL, AtlasError
from courseatlas.inputs.settings import Source

BATCH_ROWS = 500_000
BATCH_BYTES = 1 << 24
HEADER_SEARCH_ROWS = 50
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Score = Callable[[list[str]], int]  # how many of the wanted columns a row names


class Grid(NamedTuple):
    """`read(columns)` yields those columns, by position, as categories indexed by line."""

    header: list[str]
    read: Callable[[list[int]], Iterator[pd.DataFrame]]


def plain(name: str) -> str:
    """A name without its case, spacing and punctuation, or the `value.` of Canvas's exports."""
    return re.sub(r"^value\.|[\W_]", "", name).casefold()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in a library's error, but leave out its text, which may quote a person's row."""
    try:
        yield
    except (UnicodeError, LookupError):
        raise AtlasError(f"{path.name}: cannot decode the text; set `encoding:`, such as cp1252.") from None
    except PermissionError:
        raise AtlasError(f"{path.name}: no permission to read it. Is it open in another program?") from None
    except (OSError, EOFError, zlib.error, csv.Error, pa.ArrowException, CalamineError) as error:
        if DISK_FULL.search(str(error)):  # the parsed copy is written as the file is read
            raise
        raise AtlasError(f"{path.name} is damaged, or is not CSV, Excel, Parquet or JSON lines.") from None


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")  # type: ignore[return-value]


def open_grid(path: Path, source: Source, score: Score, expected: Iterable[str] = ()) -> Grid:
    from charset_normalizer import from_bytes

    with open_bytes(path) as file:
        head = file.read(BATCH_BYTES)
    if head.startswith(b"PAR1"):
        return parquet_grid(path)
    if head.startswith(WORKBOOKS):
        return workbook_grid(path, source.sheet, score)
    if len(head) == BATCH_BYTES:
        head = head[: head.rfind(b"\n")]
    fits = from_bytes(head, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False)
    # Nearly any bytes are valid cp1252, so the order decides and not the library's ranking.
    possible = [name for name in ENCODINGS if any(name in fit.could_be_from_charset for fit in fits)]
    encoding = source.encoding or [*possible, "utf_8"][0]
    text = head[: 1 << 20].decode(encoding, "ignore").lstrip("\ufeff")
    if not text.strip():
        raise AtlasError(f"{path.name} is empty.")
    if re.match(r'\s*([\s\[]*|[^{\n",;\t]*(,\d{3} [^{\n]*)?)\{\s*"', text):
        return json_grid(path, encoding, text, list(expected))
    return delimited_grid(path, encoding, text, score)


def header_row(rows: list[list[str]], score: Score) -> int:
    """The first row that names the most wanted columns; the fullest, if none names any."""
    return max(
        range(len(rows)), key=lambda i: (score(rows[i]), sum(map(bool, rows[i])) * (not score(rows[i])))
    )


def as_text(column: pa.Array) -> pd.Categorical:
    """Trimmed text. Working on distinct values, here and later, is what makes large files quick."""
    encoded = pc.dictionary_encode(column)
    distinct = encoded.dictionary
    if pa.types.is_floating(distinct.type):  # ids are often stored as floats: 1e+10 must read 10000000000
        whole = distinct.cast(pa.int64(), safe=False)
        texts = pc.if_else(pc.is_nan(distinct), "", distinct.cast(pa.string()))
        distinct = pc.if_else(pc.equal(pc.floor(distinct), distinct), whole.cast(pa.string()), texts)
    texts = pc.utf8_trim(distinct.cast(pa.string()).fill_null(""), " \t\r\n\xa0\ufeff\u200b\u3000")
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFC")
    codes, texts = pd.factorize(pd.array(pa.concat_arrays([texts, pa.array([""])]), dtype="str"))
    return pd.Categorical.from_codes(
        codes[encoded.indices.cast(pa.int32()).fill_null(-1)], texts, validate=False
    )


def frame(batch: pa.RecordBatch, columns: list[int], lines: np.ndarray) -> pd.DataFrame:
    """Some of a batch's columns, without the rows that are blank in every column."""
    rows = pd.DataFrame({i: as_text(batch[i]) for i in columns}, index=lines)
    blank = np.ones(len(rows), bool)
    for i in [*columns, *range(batch.num_columns)]:
        if blank.any() and not pa.types.is_nested(batch[i].type):
            blank &= (rows[i].array if i in rows else as_text(batch[i])) == ""
    return rows[~blank] if blank.any() else rows


def parquet_grid(path: Path) -> Grid:
    def read(columns: list[int]) -> Iterator[pd.DataFrame]:
        with pq.ParquetFile(path) as file:
            for n, batch in enumerate(file.iter_batches(BATCH_ROWS)):
                yield frame(batch, columns, n * BATCH_ROWS + 1 + np.arange(len(batch)))

    return Grid(pq.read_schema(path).names, read)


def cell_text(cell: Any) -> str:
    if isinstance(cell, float) and not cell % 1 > 0:
        return str(int(cell)) if math.isfinite(cell) else ""
    return "" if cell is None else str(cell)


def sheet_names(path: Path) -> list[str | None]:
    """A workbook's sheets that have cells, if there is a choice."""
    with open_bytes(path) as file:
        if not file.read(4).startswith(WORKBOOKS):
            return [None]
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
    names = [
        name for name in book.sheet_names if book.get_sheet_by_name(name, load_merged_cells=False).height
    ]
    return list(names) if len(book.sheet_names) > 1 else [None]


def sheet_cells(book: CalamineWorkbook, name: str, may_merge: bool) -> list[list[str]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=may_merge)
    rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if may_merge else []:
        for row in rows[top + 1 : bottom + 1]:  # a cell merged down a column speaks for each of its rows
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def workbook_grid(path: Path, sheet: str | None, score: Score) -> Grid:
    with open_bytes(path) as file:
        book = CalamineWorkbook.from_filelike(file)
    names = [name for name in book.sheet_names if sheet is None or plain(name) == plain(sheet)]
    if not names:
        raise AtlasError(f"{path.name} has no sheet {sheet!r}, only {', '.join(book.sheet_names)}.")
    sheets = {name: rows for name in names if (rows := sheet_cells(book, name, path.suffix != ".ods"))}
    if not sheets:
        raise AtlasError(f"{path.name} is empty.")
    tops = {name: header_row(rows[:HEADER_SEARCH_ROWS], score) for name, rows in sheets.items()}
    scores = {name: score(sheets[name][top]) for name, top in tops.items()}
    best = [name for name in scores if scores[name] == max(scores.values())]
    if len(best) > 1 and scores[best[0]]:
        raise AtlasError(
            f"{path.name}: sheets {', '.join(best)} all fit this table; choose one with `sheet:`."
        )
    top = tops[best[0]]
    header, *rows = sheets[best[0]][top:]
    batch = pa.record_batch(
        {str(i): pa.array([row[i] for row in rows], pa.string()) for i in range(len(header))}
    )
    return Grid(header, lambda columns: iter([frame(batch, columns, top + 2 + np.arange(len(rows)))]))


def delimited_grid(path: Path, encoding: str, text: str, score: Score) -> Grid:
    csv.field_size_limit(1 << 30)
    choices = []
    for delimiter in ",\t;|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in islice(reader, HEADER_SEARCH_ROWS)), strict=True)
        top = header_row(list(rows), score)
        choices.append((rows[top], ends[top], delimiter))
    header, skip, delimiter = max(choices, key=lambda choice: (score(choice[0]), len(choice[0])))

    def careful() -> Iterator[tuple[int, list[str]]]:
        """Row by row, with exact line numbers."""
        with io.TextIOWrapper(open_bytes(path), encoding, newline="") as file:
            reader = csv.reader(
                islice(file, skip, None), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            line = skip + 1
            try:
                for row in reader:
                    if len(row) == len(header):
                        yield line, row
                    elif (
                        len(row) > len(header) and not "".join(row[len(header) :]).strip() and not header[-1]
                    ):
                        yield line, row[: len(header)]
                    elif "".join(row).strip():
                        problem = f"{len(row)} cells where the header has {len(header)}"
                        raise AtlasError(f"{path.name}, line {line}: {problem}. Mend or remove that line.")
                    line = skip + reader.line_num + 1
            except csv.Error:
                raise AtlasError(
                    f"{path.name}, line {line}: a quotation mark is not closed properly."
                ) from None

    def read(columns: list[int]) -> Iterator[pd.DataFrame]:
        # Arrow is ten times faster, but cannot number lines once a cell spans two, and lets an open
        # quote swallow rows. It reads for as long as every line is one whole row.
        names, line = [str(i) for i in range(len(header))], skip + 1
        options = (
            pa.csv.ReadOptions(skip_rows=skip, column_names=names, encoding=encoding, block_size=BATCH_BYTES),
            pa.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        try:
            with open_bytes(path) as file, pa.csv.open_csv(file, *options) as batches:
                for batch in batches:
                    data = b"".join(column.buffers()[2] or b"" for column in batch.columns)
                    if b"\n" in data or b"\r" in data or (b'"' in data and f'{delimiter} "' in text):
                        break
                    yield frame(batch, columns, line + np.arange(len(batch)))
                    line += len(batch)
                else:
                    return
        except pa.ArrowInvalid:
            pass
        rest = (each for each in careful() if each[0] >= line)
        while part := list(islice(rest, BATCH_ROWS // 5)):
            lines, rows = zip(*part, strict=True)
            yield frame(pa.record_batch(list(zip(*rows, strict=True)), names), columns, np.array(lines))

    return Grid(header, read)


def flatten(value: Any, name: str = "") -> Iterator[str]:
    """The dotted names of nested JSON's values."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flatten(inner, f"{name}.{key}" if name else str(key))
    else:
        yield name


def lookup(value: Any, keys: list[str]) -> Any:
    for key in keys:
        if isinstance(value, str) and value.startswith('{"'):  # JSON within a string
            with suppress(ValueError):
                value = json.loads(value)
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and key.isdigit() and int(key) < len(value):
            value = value[int(key)]
        else:
            return None
    return value


def unwrap(value: Any) -> list[Any]:
    """The records in a JSON value, which may be a list of them or an xAPI page."""
    if isinstance(value, list):
        return [record for inner in value for record in unwrap(inner)]
    return value.get("statements", [value]) if isinstance(value, dict) else []


def json_grid(path: Path, encoding: str, text: str, expected: list[str]) -> Grid:
    """`expected` are a log format's columns, which spare us reading the whole file for its keys."""
    one_document = re.match(r"\s*(\[[\s\[]*\{|\{\s*\n)", text)

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        with io.TextIOWrapper(open_bytes(path), encoding) as file:
            for line, text in enumerate([file.read()] if one_document else file, 1):
                if text := text.strip("\ufeff \t\n"):
                    try:  # a logger may have written a prefix
                        value = json.loads(text if one_document else text[max(text.find("{"), 0) :])
                    except json.JSONDecodeError as error:
                        problem = f"line {line + error.lineno - 1}: not one whole JSON record"
                        raise AtlasError(f"{path.name}, {problem}. Mend or remove that line.") from None
                    yield from enumerate(unwrap(value), line)

    sample = islice(records(), 2000 if expected else None)
    header = list({name: 0 for _, record in sample for name in flatten(record)})
    header += [name for name in expected if plain(name) not in map(plain, header)]

    def read(columns: list[int]) -> Iterator[pd.DataFrame]:
        paths = [(header[i], header[i].split(".")) for i in columns]
        picked = (
            (line, *[cell_text(record.get(name, lookup(record, keys))).strip() for name, keys in paths])
            for line, record in records()
        )
        while part := list(islice(picked, BATCH_ROWS // 5)):
            yield pd.DataFrame(part, columns=["line", *columns]).set_index("line").astype("category")

    return Grid(header, read)
