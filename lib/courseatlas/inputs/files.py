"""One file, of whatever type, as a header and a stream of text cells."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from courseatlas import AtlasError
from courseatlas.inputs.settings import Source

BATCH_ROWS = 500_000
BATCH_BYTES = 1 << 24
HEADER_SEARCH_ROWS = 50

Score = Callable[[list[str]], int]  # how many of the wanted columns a row names


class Grid(NamedTuple):
    """`read(columns)` yields those columns, by position, indexed by line. Rows left out are wholly blank."""

    header: list[str]
    read: Callable[[list[int]], Iterator[pd.DataFrame]]


def plain(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in a library's error, but leave out its text, which may quote a person's row."""
    from python_calamine import CalamineError

    try:
        yield
    except (UnicodeError, LookupError):
        raise AtlasError(f"{path.name}: cannot decode the text; set `encoding:`, such as cp1252.") from None
    except PermissionError:
        raise AtlasError(f"{path.name}: no permission to read it. Is it open in another program?") from None
    except (OSError, EOFError, zlib.error, csv.Error, pa.ArrowException, CalamineError):
        raise AtlasError(f"{path.name} is damaged, or is not CSV, Excel, Parquet or JSON lines.") from None


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")  # type: ignore[return-value]


def open_grid(path: Path, source: Source, score: Score) -> Grid:
    from charset_normalizer import from_bytes

    with open_bytes(path) as file:
        head = file.read(BATCH_BYTES)
    if head.startswith(b"PAR1"):
        return parquet_grid(path)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook_grid(path, source.sheet, score)
    if len(head) == BATCH_BYTES:
        head = head[: head.rfind(b"\n")]
    guess = from_bytes(
        head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False
    )
    encoding = source.encoding or getattr(guess.best(), "encoding", "utf_8")
    text = head[: 1 << 20].decode(encoding, "ignore").lstrip("\ufeff")
    if not text.strip():
        raise AtlasError(f"{path.name} is empty.")
    if re.match(r'\s*(\[\s*|[^{\n",;\t]*(,\d{3} [^{\n]*)?)\{\s*"', text):
        return json_grid(path, encoding)
    return delimited_grid(path, encoding, text, score)


def header_row(rows: list[list[str]], score: Score) -> int:
    """The first row that names the most wanted columns; the fullest, if none names any."""
    return max(
        range(len(rows)), key=lambda i: (score(rows[i]), sum(map(bool, rows[i])) * (not score(rows[i])))
    )


def as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):  # ids are often stored as floats: 1e+10 must read 10000000000
        column = pc.if_else(pc.is_finite(column), column, None)
        if pc.all(pc.equal(pc.floor(column), column)).as_py():
            column = column.cast(pa.int64(), safe=False)
    return column.cast(pa.large_string()).fill_null("")


def frame(batch: pa.RecordBatch, columns: list[int], lines: np.ndarray) -> pd.DataFrame:
    """Some of a batch's columns as trimmed text, without the rows that are blank in every column."""
    cells = {i: pc.utf8_trim(as_text(batch[i]), " \t\r\n\xa0\ufeff\u200b\u3000") for i in columns}
    rows = pd.DataFrame({i: pd.array(cell, dtype="str") for i, cell in cells.items()}, index=lines)
    blank = np.ones(len(rows), bool)
    for i in [*columns, *range(batch.num_columns)]:
        if blank.any() and not pa.types.is_nested(batch[i].type):
            blank &= np.asarray(pc.equal(pc.utf8_trim_whitespace(cells.get(i, as_text(batch[i]))), ""))
    return rows[~blank] if blank.any() else rows


def parquet_grid(path: Path) -> Grid:
    def read(columns: list[int]) -> Iterator[pd.DataFrame]:
        with pq.ParquetFile(path) as file:
            for n, batch in enumerate(file.iter_batches(BATCH_ROWS)):
                yield frame(batch, columns, n * BATCH_ROWS + 1 + np.arange(len(batch)))

    return Grid(pq.read_schema(path).names, read)


def cell_text(cell: Any) -> str:
    return "" if cell is None else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def workbook_grid(path: Path, sheet: str | None, score: Score) -> Grid:
    from python_calamine import CalamineWorkbook

    with open_bytes(path) as file:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
    names = [name for name in book.sheet_names if sheet is None or plain(name) == plain(sheet)]
    if not names:
        raise AtlasError(f"{path.name} has no sheet {sheet!r}, only {', '.join(book.sheet_names)}.")
    cells = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    sheets = {name: [list(map(cell_text, row)) for row in rows] for name, rows in cells.items() if rows}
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
    import pyarrow.csv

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


def flatten(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Nested JSON as (dotted name, text) pairs."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flatten(inner, f"{name}.{key}" if name else key)
    else:
        yield name, cell_text(value)


def json_grid(path: Path, encoding: str) -> Grid:
    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        with io.TextIOWrapper(open_bytes(path), encoding) as file:
            for line, text in enumerate(file, 1):
                if text.strip("\ufeff \t\n[]"):
                    try:  # a logger may have written a prefix
                        yield line, json.loads(text[text.index("{") :].rstrip().removesuffix(","))
                    except ValueError:
                        raise AtlasError(f"{path.name}, line {line}: not one whole JSON record.") from None

    header = list({name: 0 for _, record in islice(records(), 20_000) for name, _ in flatten(record)})

    def read(columns: list[int]) -> Iterator[pd.DataFrame]:
        stream = ((line, dict(flatten(record))) for line, record in records())
        picked = ((line, *(flat.get(header[i], "").strip() for i in columns)) for line, flat in stream)
        while part := list(islice(picked, BATCH_ROWS // 5)):
            yield pd.DataFrame(part, columns=["line", *columns]).set_index("line")

    return Grid(header, read)
