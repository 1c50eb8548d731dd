"""CSV and its kin."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from courseatlas.inputs.grids import (
    BATCH_ROWS,
    HEADER_SEARCH_ROWS,
    Batches,
    Grid,
    Score,
    Unreadable,
    header_row,
)

BATCH_BYTES = 1 << 23


def holds(column: pa.Array, characters: bytes) -> bool:
    data = np.frombuffer(column.buffers()[2] or b"", np.uint8)
    return data.min(initial=255) <= max(characters) and any(
        (data == character).any() for character in characters
    )


class Delimited:
    """`text` is the start of the file. With `bare_tabs`, a quotation mark in a TSV file is just a character."""

    def __init__(
        self, open_bytes: Callable[[], IO[bytes]], encoding: str, text: str, score: Score, bare_tabs: bool
    ) -> None:
        self.open_bytes, self.encoding, self.text, self.bare_tabs = open_bytes, encoding, text, bare_tabs
        csv.field_size_limit(1 << 30)
        choices = []
        for delimiter in ",\t;|":
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            rows, ends = zip(
                *((row, reader.line_num) for row in islice(reader, HEADER_SEARCH_ROWS)), strict=True
            )
            top = header_row(list(rows), score)
            choices.append((rows[top], ends[top], delimiter))
        self.header, self.skip, self.delimiter = max(choices, key=lambda each: (score(each[0]), len(each[0])))
        # A spreadsheet that saves such a file again may quote every cell.
        self.quoted = not (bare_tabs and self.delimiter == "\t" and f'"{self.header[0]}"' not in text)

    def grid(self) -> Grid:
        return Grid(self.header, self.read, self.encoding)

    def ragged(self, cells: int) -> str:
        return f"{cells} cells where the header has {len(self.header)}"

    def read(self, columns: list[int], unreadable: Unreadable) -> Batches:
        line = self.skip + 1
        try:
            for lines, batch in self.quickly(unreadable):
                yield lines, batch
                line = int(lines[-1]) + 1
        except pa.ArrowInvalid:
            rest = self.carefully(line, unreadable)
            while part := list(islice(rest, BATCH_ROWS // 2)):
                numbers, rows = zip(*part, strict=True)
                yield np.array(numbers), dict(enumerate(map(pa.array, zip(*rows, strict=True))))

    def quickly(self, unreadable: Unreadable) -> Batches:
        """Arrow is ten times faster, but cannot number lines once a cell spans two, and lets an open quote
        swallow rows. It reads for as long as every line is a row, and then raises ArrowInvalid."""
        names, line = [str(i) for i in range(len(self.header))], self.skip + 1
        skipped: dict[int, str] = {}

        def skip(row: pa.csv.InvalidRow) -> str:
            if self.quoted and '"' in row.text or not self.header[-1]:
                return "error"
            skipped[row.number] = (
                self.ragged(row.actual_columns) if row.text.strip(f" {self.delimiter}") else ""
            )
            return "skip"

        def report(before: float) -> None:
            for number in sorted(number for number in skipped if number < before):
                if problem := skipped.pop(number):
                    unreadable([number], problem)

        options = (
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=BATCH_BYTES,
                skip_rows=self.skip,
                column_names=names,
                encoding=self.encoding,
            ),
            pa.csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char='"' if self.quoted else False,
                newlines_in_values=self.quoted,
                ignore_empty_lines=False,
                invalid_row_handler=skip,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        # Arrow takes a quotation mark after a space for text.
        unsafe = b'\r\n"' if self.quoted and f'{self.delimiter} "' in self.text else b"\r\n"
        with self.open_bytes() as file, pa.csv.open_csv(file, *options) as batches:
            for batch in filter(len, batches):
                if any(holds(column, unsafe) for column in batch.columns):
                    raise pa.ArrowInvalid
                lines = np.arange(line, line + len(batch) + len(skipped))
                lines = lines[~np.isin(lines, list(skipped))][: len(batch)] if skipped else lines
                line = int(lines[-1]) + 1
                report(before=line)
                yield lines, dict(enumerate(batch.columns))
        report(before=np.inf)

    def carefully(self, first: int, unreadable: Unreadable) -> Iterator[tuple[int, list[str]]]:
        """Row by row from the line `first`, with exact line numbers."""
        width = len(self.header)
        with io.TextIOWrapper(self.open_bytes(), self.encoding, newline="") as file:
            reader = csv.reader(
                islice(file, first - 1, None),
                delimiter=self.delimiter,
                quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
                skipinitialspace=True,
                strict=True,
            )
            while True:
                line, problem = first + reader.line_num, ""
                try:
                    row = next(reader)
                except StopIteration:
                    return
                except csv.Error:
                    row, problem = [], "a quotation mark is not closed properly"
                if not self.header[-1] and not "".join(row[width:]).strip():
                    row = row[:width]
                if len(row) == width:
                    yield line, row
                elif problem or "".join(row).strip():
                    unreadable(list(range(line, first + reader.line_num)), problem or self.ragged(len(row)))
