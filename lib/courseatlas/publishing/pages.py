"""An executed notebook, arranged as a page for readers."""

import ast
import html
import re
from collections.abc import Collection
from copy import deepcopy
from itertools import count, groupby

import nbformat
from nbformat import NotebookNode

from courseatlas.publishing.skips import marks, what_ran

GATE = re.compile(r"chapter\.(needs|requires|resume|finish)\(")
HIDDEN = ["parameters", "injected-parameters"]
FOLDS = {"setup": "Imports and set-up", "solution": "Solution"}
# A link to a chapter, or to a file in book/, as a notebook writes it.
LINK = re.compile(r"\[([^\]]+)\]\((?:(\d\d_\w+)\.ipynb|(?:\.\./book/)?([\w/]+\.html))\)")
# A bullet that ends with a section's heading in a comment belongs to that section.
BULLET = re.compile(r"(?m)^- (?:.*\n  )*?.*<!--([^>]+)-->\n?")


def tagged(cell: NotebookNode, *tags: str) -> bool:
    return not set(tags).isdisjoint(cell.metadata.get("tags", []))


def title_of(name: str, notebook: NotebookNode) -> str:
    """The chapter's number, and its first heading or else its name."""
    heading = re.match("# (.+)", next((c.source for c in notebook.cells if not tagged(c, *HIDDEN)), ""))
    return f"{name[:2]}. {heading[1] if heading else name[3:].replace('_', ' ').capitalize()}"


def target_of(link: re.Match[str]) -> str:
    return link[3] or f"{link[2]}.html"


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
        shown = [cell for cell in notebook.cells if not tagged(cell, *HIDDEN)]
        self.remains = what_ran(shown)
        cells = [self.arrange(deepcopy(cell)) for cell in self.remains.cells]
        prose = nbformat.v4.new_markdown_cell
        if not cells[0].source.startswith("# "):
            cells.insert(0, prose("# "))
        cells[0].source = "\n".join([f"# {title_of(name, notebook)}", *cells[0].source.splitlines()[1:]])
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
            source = BULLET.sub(self.bullet, cell.source)
            cell.source = LINK.sub(self.link, "\n".join(filter(self.leads_somewhere, source.splitlines())))
        return cell

    def bullet(self, match: re.Match[str]) -> str:
        return "" if " ".join(match[1].split()) in self.remains.dropped else match[0]

    def leads_somewhere(self, line: str) -> bool:
        """False for a table's row about chapters that this edition lacks."""
        links = [target_of(match) in self.targets for match in LINK.finditer(line)]
        return any(links) or not (links and line.startswith("|"))

    def link(self, match: re.Match[str]) -> str:
        """A link to what this edition lacks becomes plain text."""
        target = target_of(match)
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
