"""What a notebook needs around its analysis: inputs, saved results, and sections that can be skipped."""

import math
import os
import pickle
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import DisplayHandle

from courseatlas import PACKAGE, AtlasError
from courseatlas.edition import RUN_VARIABLE, Edition
from courseatlas.folder import Shelf, digest, file_digest, put
from courseatlas.publishing import show
from courseatlas.publishing.style import use_style
from courseatlas.publishing.text import csv_text, fill

PARAMETERS = ("institution", "out", "effort")
CHAPTER_GATE = r"open_chapter\(|^chapter\.finish\("
SECTION_GATE = CHAPTER_GATE + r"|^chapter\.(requires|needs|resume)\("

# What the kernel's open chapter holds: its lock, and its hook for skipping cells.
held = ExitStack()


def code_in_use() -> dict[str, str | None]:
    files = [
        Path(m.__file__ or "") for name, m in list(sys.modules.items()) if name.startswith("courseatlas.")
    ]
    return {file.relative_to(PACKAGE).as_posix(): file_digest(file) for file in sorted(files)}


class Chapter:
    def __init__(self, number: int, edition: Edition) -> None:
        self.number, self.owner, self.edition, self.folder = number, f"{number:02}", edition, edition.folder
        self.data, self.settings, self.effort = edition.data, edition.settings, edition.effort
        self.seed = self.settings.seed
        self.files: dict[str, str] = {}
        self.upstream: dict[str, str] = {}
        self.results: dict[str, dict[str, Any]] = {}
        self.findings: dict[str, dict[str, Any]] = {}
        self.skip_until: str | None = None

    def by_effort(self, quick: Any, standard: Any, paper: Any = None) -> Any:
        return {"quick": quick, "standard": standard, "paper": standard if paper is None else paper}[
            self.effort
        ]

    def write(self, name: str, content: str | bytes) -> None:
        self.files[name] = self.folder.write(self.owner, name, content)

    def save(self, name: str, value: Any) -> None:
        """Keep a value, privately, for later chapters."""
        self.write(f"private/work/{self.owner}_{name}.pickle", pickle.dumps(value))

    def load(self, number: int, name: str) -> Any:
        value = self.folder.load(number, name, self.edition.source)
        self.upstream[f"{number:02}"] = self.folder.stamp(f"{number:02}")["result"]
        return value

    def recorded(self) -> dict[str, dict[str, Any]]:
        """The headline results of the other chapters that have run."""
        stamps = {name: stamp for name, stamp in self.edition.finished().items() if name != self.owner}
        self.upstream |= {name: stamp["result"] for name, stamp in stamps.items()}
        return {name: result for stamp in stamps.values() for name, result in stamp["results"].items()}

    def shelf(self) -> Shelf:
        """Storage that outlives this run, for as long as inputs and the model code stay the same."""
        code = [file_digest(file) for file in sorted(PACKAGE.glob("courses/*.py"))]
        key = digest([self.edition.source, self.upstream, code])
        return Shelf(self.folder.private / "fits" / key[:16], self.folder.scratch)

    def export(self, name: str, frame: pd.DataFrame) -> None:
        self.write(f"tables/{name}.csv", csv_text(frame))

    def figure(self, name: str, caption: str, alt: str) -> None:
        name = f"{self.owner}_{name}"
        self.write(f"figures/{name}.png", show.current_figure(name, caption, alt))

    def record(self, name: str, value: Any, interval: Iterable[float] = (math.nan, math.nan)) -> None:
        """A headline result, for summary.json and the replications."""
        numbers = [n if isinstance(n, str) else round(float(n), 4) for n in (value, *interval)]
        known = [None if n != n else n for n in numbers]  # JSON has no NaN
        self.results[name] = dict(zip(("value", "low", "high"), known, strict=True), chapter=self.number)

    def finding(self, template: str, figure: str | None = None, **values: Any) -> None:
        """Say a sentence here and on the book's first page."""
        picture = figure and f"{self.owner}_{figure.removeprefix(f'{self.owner}_')}"
        self.findings[template] = {
            "chapter": self.number,
            "text": fill(template, **values),
            "figure": picture,
        }
        show.say(template, **values)

    def people(self, count: Any) -> Any:
        """A count of people, or a table of them, as text that hides small counts."""
        if isinstance(count, pd.Series | pd.DataFrame):
            return count.map(self.people)
        threshold = self.settings.privacy_threshold
        return f"<{threshold}" if 0 < count < threshold else f"{count:,.0f}"

    def progress(self, done: int, total: int) -> None:
        """Tell whoever is waiting, at the command line or in the notebook, how far a long step has come."""
        text = f"{done:,} of {total:,} done"
        put(self.folder.state / f"{self.owner}.progress", text.encode(), self.folder.scratch)
        if RUN_VARIABLE not in os.environ:
            handle = DisplayHandle(f"progress-{self.owner}")
            (handle.update if done else handle.display)({"text/plain": text}, raw=True)

    def requires(self, present: Any, otherwise: str) -> None:
        """Skip the rest of the chapter unless its input is present."""
        self.skip_until = None if present else CHAPTER_GATE
        if not present:
            show.say("**This chapter is skipped.** {otherwise}", otherwise=otherwise)

    def needs(self, present: Any, otherwise: str) -> None:
        """Skip this section unless its input is present."""
        self.skip_until = None if present else SECTION_GATE
        if not present:
            show.say("**This section is skipped.** {otherwise}", otherwise=otherwise)

    def resume(self) -> None:
        """Start a section that needs nothing more than the chapter does."""
        self.skip_until = None

    def gate(self, lines: list[str]) -> list[str]:
        """IPython passes each cell through this before running it."""
        if self.skip_until is None or re.search(self.skip_until, "".join(lines), re.MULTILINE):
            return lines
        return ["chapter.skipped()\n"]

    def skipped(self) -> None:
        show.markdown("*Skipped.*", skipped=True)

    def finish(self) -> None:
        made = {"files": self.files, "results": self.results, "findings": list(self.findings.values())}
        self.edition.end(self.owner, self.upstream, code=code_in_use(), **made)
        held.close()


def unknown_parameters(cells: list[str]) -> Iterator[str]:
    """papermill only warns about these, and a mistyped `institution` would run the wrong book."""
    for cell in cells:
        if cell.startswith("# Parameters\n"):
            yield from (
                name for name in re.findall(r"^(\w+) =", cell, re.MULTILINE) if name not in PARAMETERS
            )


def open_chapter(number: int, institution: str, out: str, effort: str) -> Chapter:
    """Check the inputs, then clear the chapter's earlier outputs."""
    held.close()
    shell = get_ipython()
    if unknown := list(unknown_parameters(shell.user_ns["In"] if shell else [])):
        raise AtlasError(f"Unknown parameter {unknown[0]!r}. The parameters are: {', '.join(PARAMETERS)}.")
    chapter = Chapter(number, Edition(str(institution), str(out), effort))
    held.enter_context(chapter.folder.lock(chapter.owner))
    chapter.edition.begin(chapter.owner)
    if shell:
        shell.input_transformers_cleanup.append(chapter.gate)
        held.callback(shell.input_transformers_cleanup.remove, chapter.gate)
    use_style()
    if chapter.settings.simulated:
        show.markdown(fill("*{name} is simulated: so is every result below.*", name=chapter.settings.name))
    return chapter
