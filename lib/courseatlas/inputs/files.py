"""One file, of whatever type, opened as a grid."""

import csv
import gzip
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from courseatlas import DISK_FULL, AtlasError
from courseatlas.inputs.delimited import Delimited
from courseatlas.inputs.grids import (
    BATCH_ROWS,
    HEADER_SEARCH_ROWS,
    Batches,
    Grid,
    Score,
    Unreadable,
    header_row,
    plain,
)
from courseatlas.inputs.json_lines import JsonRecords
from courseatlas.inputs.settings import Source

HEAD = 1 << 20  # bytes
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", *(f"cp125{n}" for n in range(8))]
ENCODINGS += [
    "iso8859-2",
    "iso8859-5",
    "iso8859-7",
    "koi8-r",
    "cp874",
    "cp932",
    "euc-jp",
    "gb18030",
    "big5",
    "cp949",
]
CP1252_LEAD = 0.03  # a few accents fit many encodings about equally, and this is much the commonest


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


def telling_bytes(path: Path) -> bytes:
    """The first cells that are not ASCII, wherever they are. The rest would only dilute the evidence."""
    with open_bytes(path) as file:
        while block := file.read(HEAD):
            if b"\0" in block:  # UTF-16
                return block[:10_000]
            if not block.isascii():
                block += file.readline(HEAD)
                cells = dict.fromkeys(cell for cell in re.split(rb'[,;\t\r\n"]', block) if not cell.isascii())
                return b" ".join(cells)
    return b""


def find_encoding(path: Path) -> str:
    import chardet

    options: dict[str, Any] = {"include_encodings": ENCODINGS, "prefer_superset": True, "compat_names": False}
    guesses = chardet.detect_all(telling_bytes(path), ignore_threshold=True, **options)
    best = max(guesses, key=lambda guess: guess["confidence"] + CP1252_LEAD * (guess["encoding"] == "cp1252"))
    return (best["encoding"] or "utf-8").removesuffix("-sig")


def open_grid(path: Path, source: Source, score: Score, expected: Iterable[str] = ()) -> Grid:
    with open_bytes(path) as file:
        head = file.read(HEAD)
    if head.startswith(b"PAR1"):
        return parquet_grid(path)
    if head.startswith(WORKBOOKS):
        return workbook_grid(path, source.sheet, score)
    encoding = source.encoding or find_encoding(path)
    opener = partial(open_bytes, path)
    text = head.decode(encoding, "ignore").lstrip("\ufeff")
    if not text.strip():
        raise AtlasError(f"{path.name} is empty.")
    if re.search(r'\A\s*([\s\[]*|[^{\n",;\t]*(,\d{3} [^{\n]*)?)\{\s*"', text) or (
        expected and '\n{"' in text
    ):
        return JsonRecords(opener, encoding, text, list(expected)).grid()
    return Delimited(opener, encoding, text, score, bare_tabs=source.format == "canvas").grid()


def parquet_grid(path: Path) -> Grid:
    def read(columns: list[int], unreadable: Unreadable) -> Batches:
        with pq.ParquetFile(path) as file:
            for n, batch in enumerate(file.iter_batches(BATCH_ROWS)):
                yield n * BATCH_ROWS + 1 + np.arange(len(batch)), dict(enumerate(batch.columns))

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
    columns = {i: pa.array([row[i] for row in rows], pa.string()) for i in range(len(header))}
    return Grid(header, lambda *_: iter([(top + 2 + np.arange(len(rows)), columns)]))
