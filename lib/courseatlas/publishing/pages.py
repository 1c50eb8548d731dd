"""An executed notebook, arranged as a page for readers."""

import ast
import html
import re
from collections.abc import Collection, Iterator
from copy import deepcopy
from itertools import count, groupby

import nbformat
from nbformat import NotebookNode

GATE = re.compile(r"chapter\.(needs|requires|resume|finish)\(")
FOLDS = {"setup": "Imports and set-up", "solution": "Solution"}
CLOSED = re.compile(r"\*\*This (chapter|section) is skipped")
# A link to a chapter, or to a file in book/, as a notebook writes it.
LINK = re.compile(r"\[([^\]]+)\]\((?:(\d\d_\w+)\.ipynb|(?:\.\./book/)?([\w/]+\.html))\)")


def marks(output: NotebookNode) -> dict[str, str]:
    return output.get("metadata", {}).get("courseatlas", {})


def tagged(cell: NotebookNode, *tags: str) -> bool:
    return not set(tags).isdisjoint(cell.metadata.get("tags", []))


def cells_that_ran(cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Leave out skipped cells with their prose, but keep the line in which a gate says what is missing."""
    closed = None
    for position, cell in enumerate(cells):
        if cell.cell_type == "markdown":
            if closed == "section" and cell.source.startswith("## "):
                closed = "section" if section_skipped(cells[position + 1 :]) else None
            if not closed:
                yield cell
        elif cell.cell_type == "code" and not was_skipped(cell):
            said = "".join(output.get("data", {}).get("text/markdown", "") for output in cell.outputs)
            if gate := CLOSED.search(said):
                closed = gate[1]
            elif closed == "section":
                closed = None
            yield cell


def was_skipped(cell: NotebookNode) -> bool:
    return any(marks(output).get("skipped") for output in cell.outputs)


def section_skipped(following: list[NotebookNode]) -> bool:
    first = next(
        (cell for cell in following if cell.cell_type == "code" or cell.source.startswith("## ")), None
    )
    return first is not None and first.cell_type == "code" and was_skipped(first)


def fold(cell: NotebookNode) -> str:
    if cell.cell_type == "code" and "= open_chapter(" in cell.source:
        return "setup"
    return "solution" if tagged(cell, "solution") else ""


def hide_gate(cell: NotebookNode) -> None:
    if GATE.match(cell.source):
        rest = "\n".join(cell.source.splitlines()[ast.parse(cell.source).body[0].end_lineno :]).strip()
        if rest:
            cell.source = rest
        else:  # MyST-NB would drop an empty cell with its output.
            cell.metadata["tags"] = [*cell.metadata.get("tags", []), "remove-input"]


def figure_html(figure: dict[str, str], label: str) -> str:
    source, alt, caption = (html.escape(figure[key]) for key in ("figure", "alt", "caption"))
    return (
        f'<figure id="figure-{source}"><a href="figures/{source}.png">'
        f'<img src="figures/{source}.png" alt="{alt}"></a>'
        f"<figcaption><b>{label}.</b> {caption}</figcaption></figure>"
    )


class Page:
    """`figures` holds each figure's markup and its PNG in base64, by name."""

    def __init__(self, name: str, notebook: NotebookNode, targets: Collection[str]) -> None:
        self.number, self.targets = int(name[:2]), targets
        self.figures: dict[str, tuple[str, str]] = {}
        self.tables = count(1)
        shown = [cell for cell in notebook.cells if not tagged(cell, "parameters", "injected-parameters")]
        cells = [self.arrange(deepcopy(cell)) for cell in cells_that_ran(shown)]
        prose = nbformat.v4.new_markdown_cell
        if not cells[0].source.startswith("# "):
            cells.insert(0, prose(f"# {name[3:].replace('_', ' ').capitalize()}"))
        cells[0].source = f"# {name[:2]}. {cells[0].source[2:]}"
        self.notebook = nbformat.v4.new_notebook(metadata={"language_info": {"name": "python"}})
        for kind, group in groupby(cells, fold):
            start = f'<details class="{kind}"><summary>{FOLDS.get(kind)}</summary>'
            members = list(group)
            self.notebook.cells += [prose(start), *members, prose("</details>")] if kind else members

    def arrange(self, cell: NotebookNode) -> NotebookNode:
        if cell.cell_type == "code":
            hide_gate(cell)
            cell.outputs = [
                self.numbered(output) for output in cell.outputs if marks(output).get("caption") is not True
            ]
        else:
            cell.source = LINK.sub(self.link, cell.source)
        return cell

    def link(self, match: re.Match[str]) -> str:
        """A link to what this edition lacks becomes plain text."""
        target = match[3] or f"{match[2]}.html"
        return f'<a href="{target}">{match[1]}</a>' if target in self.targets else match[1]

    def numbered(self, output: NotebookNode) -> NotebookNode:
        if name := marks(output).get("figure"):
            markup = figure_html(marks(output), f"Figure {self.number}.{len(self.figures) + 1}")
            self.figures[name] = markup, output.data["image/png"]
            return nbformat.v4.new_output("display_data", {"text/html": markup})
        if "<caption>" in (table := output.get("data", {}).get("text/html", "")):
            label = f"<caption><b>Table {self.number}.{next(self.tables)}.</b> "
            output.data["text/html"] = table.replace("<caption>", label, 1)
        return output
