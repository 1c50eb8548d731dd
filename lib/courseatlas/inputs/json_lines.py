"""JSON records, a line each or in one document. A nested key is a column, named with dots."""

import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from courseatlas.inputs.grids import BATCH_ROWS, Batches, Grid, Unreadable, plain, select

SAMPLE = 200  # records


def flatten(value: Any, name: str = "") -> Iterator[str]:
    """The dotted names of nested JSON's values. A list of plain values is also one, whole."""
    if isinstance(value, list) and not any(isinstance(inner, dict | list) for inner in value):
        yield name
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flatten(inner, f"{name}.{key}" if name else str(key))
    else:
        yield name


def unwrap(value: Any) -> list[Any]:
    """The records in a JSON value, which may be a list of them, an xAPI page or a Caliper envelope."""
    if isinstance(value, list):
        return [record for inner in value for record in unwrap(inner)]
    if not isinstance(value, dict):
        return []
    key = "data" if "sensor" in value else "statements"
    return unwrap(value[key]) if key in value else [value]


def pointers(name: str) -> list[str]:
    """Where a column may be: nested, under one dotted key, or in the `value` of Canvas's records."""
    flat = "/" + name.replace("~", "~0").replace("/", "~1")
    nested = flat.replace(".", "/")
    return list(dict.fromkeys([nested, flat, f"/value{nested}"]))


class JsonRecords:
    """`expected` are a log format's columns, which spare us reading the whole file for its keys."""

    def __init__(
        self, open_bytes: Callable[[], IO[bytes]], encoding: str, text: str, expected: list[str]
    ) -> None:
        self.open_bytes, self.encoding = open_bytes, encoding
        self.one_document = re.match(r"\s*(\[[\s\[]*\{|\{\s*\n)", text)
        examples: list[str] = []
        for _, records in islice(
            self.batches(lambda *_: None, SAMPLE if expected else BATCH_ROWS), 1 if expected else None
        ):
            # DuckDB forgives a little more than json does, so it writes them out again.
            examples += select({"record": records[:SAMPLE]}, ["json(record)"])[0].to_pylist()
            if not expected:
                examples += select({"record": records}, ["json_structure(record)"])[0].unique().to_pylist()
        self.header = list(dict.fromkeys(name for text in examples for name in flatten(json.loads(text))))
        self.header += [name for name in expected if plain(name) not in map(plain, self.header)]

    def grid(self) -> Grid:
        return Grid(self.header, self.read, self.encoding)

    def texts(self) -> Iterator[tuple[int, str]]:
        with io.TextIOWrapper(self.open_bytes(), self.encoding) as file:
            for line, text in enumerate([file.read().lstrip("\ufeff")] if self.one_document else file, 1):
                if not self.one_document and text[0] != "{":  # a logger may have written a prefix
                    text = text[max(text.find("{"), 0) :].strip("\ufeff \t\n")
                if self.one_document or '"statements"' in text or '"sensor"' in text:
                    try:
                        records = unwrap(json.loads(text))
                    except json.JSONDecodeError as error:
                        yield line + (error.lineno - 1 if self.one_document else 0), "unreadable"
                    else:
                        numbers = range(1, len(records) + 1) if self.one_document else [line] * len(records)
                        yield from zip(numbers, map(json.dumps, records), strict=True)
                elif text:
                    yield line, text

    def batches(self, unreadable: Unreadable, size: int) -> Iterator[tuple[np.ndarray, pa.Array]]:
        texts = self.texts()
        while part := list(islice(texts, size)):
            lines = np.array([line for line, _ in part])
            records = pa.array([text for _, text in part])
            (whole,) = select({"record": records}, ["record LIKE '{%' AND json_valid(record)"])
            good = whole.to_numpy(zero_copy_only=False)
            if not good.all():
                unreadable(lines[~good].tolist(), "not one whole JSON record")
            if good.any():
                yield lines[good], records.filter(whole)

    def read(self, columns: list[int], unreadable: Unreadable) -> Batches:
        places = {column: pointers(self.header[column]) for column in columns}
        paths = list(dict.fromkeys(path for some in places.values() for path in some))
        literals = ", ".join("'{}'".format(path.replace("'", "''")) for path in paths)
        for lines, records in self.batches(unreadable, BATCH_ROWS // 5):
            (cells,) = select({"record": records}, [f"json_extract_string(record, [{literals}])"])
            found = {}
            for column, some in places.items():
                texts = pc.coalesce(*(pc.list_element(cells, paths.index(path)) for path in some))
                # Whole numbers may have passed through floating point.
                if pc.any(pc.ends_with(texts, ".0")).as_py():
                    texts = pc.replace_substring_regex(texts, r"^(\d+)\.0$", r"\1")
                found[column] = texts
            yield lines, found
