"""Keep users' text as text, in a page and in a spreadsheet."""

import re
from string import Formatter
from typing import Any

import pandas as pd

# What a spreadsheet would run. Plain signed numbers are safe.
FORMULA = re.compile(r"^(?![+-]?\d+(?:\.\d+)?$)(?='*\s*[=+\-@])")


def escape(text: object) -> str:
    """Character references mean the same in Markdown, MyST and HTML, and are never markup."""
    line = " ".join(str(text).split())
    return re.sub(r"""[<>&*_`\[\]{}$|\\#~"'!@]|:(?=\S)|^[-+%:=](?!\d)""", lambda m: f"&#{ord(m[0])};", line)


class Escaping(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return escape(format(value, format_spec))


def fill(template: str, **values: Any) -> str:
    """Like str.format, with every value escaped."""
    return Escaping().format(template, **values)


def defuse(value: Any) -> Any:
    return FORMULA.sub("'", value) if isinstance(value, str) else value


def restore(text: str) -> str:
    """Undo `defuse`."""
    return text[1:] if text.startswith("'") and FORMULA.match(text[1:]) else text


def csv_text(frame: pd.DataFrame, sep: str = ",") -> str:
    """A table as CSV, with an apostrophe before any cell that would be taken for a formula."""
    safe = frame.copy()
    for column in safe.select_dtypes(exclude=["number", "bool", "datetime"]):
        safe[column] = safe[column].astype(object).map(defuse)
    return safe.rename(columns=defuse).to_csv(index=False, sep=sep, lineterminator="\n")


def clipped(label: str, most: int = 28) -> str:
    return label if len(label) <= most else label[: most - 1].rstrip() + "…"
