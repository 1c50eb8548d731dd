"""What a chapter's gates skipped, and the cells that are left without it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nbformat import NotebookNode

CLOSED = re.compile(r"\*\*This (chapter|section) is skipped\.\*\* ?(.*)")


class Remains(NamedTuple):
    cells: list[NotebookNode]
    missing: dict[str, str]  # by a section's heading, what it lacks; blank if there is nothing to say
    dropped: set[str]  # the headings of the sections that are gone altogether
    closed: str | None  # what the whole chapter lacks, if it stopped at a gate


def marks(output: NotebookNode) -> dict[str, str]:
    return output.get("metadata", {}).get("courseatlas", {})


def was_skipped(cell: NotebookNode) -> bool:
    return any(marks(output).get("skipped") for output in cell.get("outputs", []))


def closing(cell: NotebookNode) -> re.Match[str] | None:
    said = (output.get("data", {}).get("text/markdown", "") for output in cell.get("outputs", []))
    return CLOSED.search("\n".join(said))


def sections(cells: list[NotebookNode]) -> Iterator[tuple[str, list[NotebookNode]]]:
    starts = [n for n, cell in enumerate(cells) if cell.cell_type == "markdown" and cell.source[:3] == "## "]
    for start, end in zip([0, *starts], [*starts, len(cells)], strict=True):
        yield cells[start].source.splitlines()[0][3:] if start in starts else "", cells[start:end]


def what_ran(cells: list[NotebookNode]) -> Remains:
    """A section that showed nothing before it was skipped goes whole, heading and all."""
    kept, missing, dropped = list[NotebookNode](), dict[str, str](), set[str]()
    for heading, members in sections(cells):
        own, skipping, cut = [], False, False
        for cell in members:
            if gate := closing(cell):
                if gate[1] == "chapter":
                    return Remains([], {}, set(), gate[2])
                missing.setdefault(heading, gate[2])
            if cell.cell_type == "code":
                skipping = bool(gate) or was_skipped(cell)
                cut |= skipping
            if not skipping:
                own.append(cell)
        if cut and heading and not any(cell.get("outputs") for cell in own):
            dropped.add(heading)
        else:
            kept += own
    return Remains(kept, missing, dropped, None)
