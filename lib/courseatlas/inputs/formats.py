"""Learning platforms' logs, each as a mapping onto the events table."""

from typing import NamedTuple


class Format(NamedTuple):
    """`signature` lists the columns that identify a log. `fields` are DuckDB expressions over its
    "double-quoted" columns, in which a blank or absent column is NULL."""

    signature: list[str]
    fields: dict[str, str]


FORMATS: dict[str, Format] = {}
