"""What every type of file is read as: a header, and a stream of batches of cells."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

BATCH_ROWS = 250_000
HEADER_SEARCH_ROWS = 50
SPACES = " \t\r\n\xa0\ufeff\u200b\u3000"

Score = Callable[[list[str]], int]  # how many of the wanted columns a row names
Unreadable = Callable[[list[int], str], None]  # is told of lines that make no row, and why
Batches = Iterator[tuple[np.ndarray, dict[int, pa.Array]]]  # line numbers, and columns by position


class Grid(NamedTuple):
    """`read(columns, unreadable)` yields those columns at least."""

    header: list[str]
    read: Callable[[list[int], Unreadable], Batches]
    encoding: str = ""


@cache
def plain(name: str) -> str:
    """A name without its case, spacing and punctuation, or the `value.` of Canvas's exports."""
    return re.sub(r"(?i)^value\.|[\W_]", "", name).casefold()


def header_row(rows: list[list[str]], score: Score) -> int:
    """The first row that names the most wanted columns; the fullest, if none names any."""
    scores = list(map(score, rows))
    if not any(scores):
        scores = [sum(map(bool, row)) for row in rows]
    return scores.index(max(scores))


def trimmed(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):  # ids are often stored as floats: 1e+10 must read 10000000000
        whole = column.cast(pa.int64(), safe=False)
        texts = pc.if_else(pc.is_nan(column), "", column.cast(pa.string()))
        column = pc.if_else(pc.equal(pc.floor(column), column), whole.cast(pa.string()), texts)
    return pc.utf8_trim(column.cast(pa.string()).fill_null(""), SPACES)


def as_text(column: pa.Array) -> pd.Categorical:
    """Trimmed text. Working on distinct values, here and later, is what makes large files quick."""
    if pa.types.is_dictionary(column.type):  # its own dictionary may hold values that no row has
        column = column.dictionary_decode()
    encoded = pc.dictionary_encode(
        column.cast(pa.string()) if pa.types.is_null(column.type) else column, "encode"
    )
    texts = trimmed(encoded.dictionary)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFC")
    codes, texts = pd.factorize(pd.array(texts, dtype="str"))
    codes = codes.astype(np.min_scalar_type(-len(codes) - 2))  # as pandas wants them, which spares it a pass
    return pd.Categorical.from_codes(codes.take(encoded.indices.to_numpy()), texts, validate=False)


def in_use(cells: pd.Series) -> pd.Series:
    """Like remove_unused_categories, without its sorting."""
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return cells
    used = np.bincount(cells.array.codes, minlength=len(cells.cat.categories)) > 0
    return cells if used.all() else cells.cat.set_categories(cells.cat.categories[used])


def database(**settings: Any) -> Any:
    """A DuckDB connection that downloads nothing and prints nothing."""
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False, **settings})
    if connection.sql("SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
        connection.execute("SET enable_progress_bar = false")  # in a kernel it is off, and setting it fails
    return connection


@cache
def shared_database() -> Any:
    return database(threads=1)


def select(columns: dict[str, pa.Array], expressions: list[str]) -> list[pa.Array]:
    """SQL over one batch, row for row."""
    with shared_database().cursor() as cursor:
        found = cursor.from_arrow(pa.table(columns)).select(", ".join(expressions)).to_arrow_table()
    return [column.combine_chunks() for column in found.columns]
