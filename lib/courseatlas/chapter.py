"""What a notebook needs around its analysis: inputs, saved results, and sections that can be skipped."""

import hashlib
import math
import os
import re
import uuid
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd
from IPython.display import DisplayHandle

from courseatlas import PACKAGE, AtlasError, kernel, sources, stored
from courseatlas.edition import EFFORTS, RUN_VARIABLE, Edition
from courseatlas.inputs.cache import digest, made_once, user_cache
from courseatlas.inputs.support import lacking
from courseatlas.intervals import Estimate
from courseatlas.manifest import RESULTS, Manifest, View, stale
from courseatlas.privacy import masked
from courseatlas.publishing import show
from courseatlas.publishing.text import csv_text, fill


class Chapter:
    """All that a chapter makes is staged here by name, and nothing reaches the folder before `finish`."""

    def __init__(self, number: int, edition: Edition, command: str) -> None:
        self.number, self.name, self.command = number, f"{number:02}", command
        self.edition, self.folder = edition, edition.folder
        self.data, self.settings, self.effort = edition.data, edition.settings, edition.effort
        self.seed = self.settings.seed
        self.live = kernel.is_live()
        self.in_run = RUN_VARIABLE in os.environ
        self.files: dict[str, bytes] = {}
        self.upstream: dict[str, dict[str, str]] = {}
        self.results: dict[str, dict[str, Any]] = {}
        self.findings: dict[str, dict[str, Any]] = {}
        self.remarks: set[str] = set()

    def by_effort(self, quick: Any, standard: Any, paper: Any = None, *, thorough: Any = None) -> Any:
        """The value for this run's effort. One that is not given is that of the next lower effort."""
        thorough = standard if thorough is None else thorough
        paper = thorough if paper is None else paper
        return [quick, standard, thorough, paper][EFFORTS.index(self.effort)]

    # Reading earlier chapters

    def earlier(self) -> View:
        if self.live:  # a reader may build on any effort or code, and `remark_on` says so
            return self.edition.view("drafts", "built", edits=False, aspects=["inputs", "settings"])
        return self.edition.view("pending", "built") if self.in_run else self.edition.view("built")

    def load(self, number: int, name: str) -> Any:
        """What an earlier chapter saved under this name."""
        chapter, view = f"{number:02}", self.earlier()
        if number >= self.number:
            raise AtlasError(f"Chapter {self.name} can load only from earlier chapters, not from {chapter}.")
        if fault := view.fault(chapter):
            advice = "Undo that change, or run" if chapter in view.faults else "Run"
            raise AtlasError(f"{fault}. {advice} the chapters before this one into {self.folder.root}.")
        manifest = view.current[chapter]
        if name not in manifest.saved:
            whose = f"Your draft of chapter {chapter}" if manifest.layer == "drafts" else f"Chapter {chapter}"
            raise AtlasError(
                f"{whose} saved no {name!r}. It saved: {', '.join(manifest.saved) or 'nothing'}."
            )
        self.depend_on(chapter, manifest, name)
        file = manifest.saved[name]
        return stored.decode(Path(file).suffix, self.folder.read(chapter, manifest, file))

    def recorded(self) -> dict[str, dict[str, Any]]:
        """The headline results of the earlier chapters that are current."""
        view, results = self.earlier(), dict[str, dict[str, Any]]()
        for chapter in sorted(chapter for chapter in view.current | view.faults if chapter < self.name):
            if not (fault := view.fault(chapter)):
                self.depend_on(chapter, view.current[chapter], RESULTS)
                results |= view.current[chapter].results
            elif self.live:
                self.remark(fill("{fault}, so its results are left out.", fault=fault))
            elif not (self.in_run and view.current):  # `run` has chosen which chapters to leave behind
                raise AtlasError(f"{fault}. Undo that change, or run the chapters before this one.")
        return results

    def depend_on(self, chapter: str, manifest: Manifest, name: str) -> None:
        self.upstream.setdefault(chapter, {})[name] = manifest.provides(name)
        if self.live:
            self.remark_on(chapter, manifest)

    def remark_on(self, chapter: str, manifest: Manifest) -> None:
        effort = manifest.made_from["effort"]
        if manifest.layer == "drafts":
            self.remark(f"Using your draft of chapter {chapter}. {self.about_drafts()}")
        elif source := manifest.edited():
            self.remark(fill("{why}.", why=stale(chapter, source)))
        elif effort != self.effort:
            self.remark(f"Using chapter {chapter}'s results from `{effort}` effort.")

    def remark(self, line: str) -> None:
        if line not in self.remarks:
            self.remarks.add(line)
            show.markdown(line)

    def checkpoints(self) -> stored.Checkpoints:
        """Storage that outlives this run, for as long as the model code and its libraries stay the same."""
        code = [sources.code_in(file) for file in sorted(PACKAGE.glob("courses/*.py"))]
        return stored.Checkpoints(
            self.folder.private / "fits" / digest([code, self.edition.made_from["versions"]])
        )

    # Staging results

    def write(self, name: str, content: str | bytes) -> None:
        """A file for the output folder. One under book/ appears when the book is bound."""
        path = PureWindowsPath(name)
        if path.anchor or ".." in path.parts:
            raise AtlasError(f"{name!r} is not a name inside the output folder.")
        self.files[path.as_posix()] = content.encode() if isinstance(content, str) else content

    def save(self, name: str, value: Any) -> None:
        """Keep a table, an array, a Space or plain data, privately, for later chapters."""
        if not re.fullmatch(r"[\w .-]+", name):
            raise AtlasError(f"Cannot save {name!r}: use letters, digits and underscores in its name.")
        try:
            suffix, content = stored.encode(value)
        except (TypeError, ValueError) as error:
            raise AtlasError(
                f"Cannot save {name!r}: {error}. Save a table, an array or plain data."
            ) from None
        self.files = {
            file: kept for file, kept in self.files.items() if file.rpartition(".")[0] != f"saved/{name}"
        }
        self.files[f"saved/{name}{suffix}"] = content

    def export(self, name: str, frame: pd.DataFrame) -> None:
        self.write(f"tables/{name}.csv", csv_text(frame))

    def figure(self, name: str, caption: str, alt: str) -> None:
        name = f"{self.name}_{name}"
        self.write(f"figures/{name}.png", show.current_figure(name, caption, alt))

    def record(self, name: str, value: Any, interval: Iterable[float] = (math.nan, math.nan)) -> None:
        """A headline result, such as an Estimate, for summary.json and the replications."""
        parts = value if isinstance(value, Estimate) else (value, *interval)
        numbers = [part if isinstance(part, str) else round(float(part), 4) for part in parts]
        known = [None if pd.isna(number) else number for number in numbers]  # JSON has no NaN
        self.results[name] = dict(zip(Estimate._fields, known, strict=True), chapter=self.number)

    def finding(self, template: str, figure: str | None = None, *, key: str = "", **values: Any) -> None:
        """Say a sentence here and on the book's first page. It replaces an earlier one with the same key."""
        picture = figure and f"{self.name}_{figure.removeprefix(f'{self.name}_')}"
        text = fill(template, **values)
        self.findings[key or template] = {"chapter": self.number, "text": text, "figure": picture}
        show.markdown(text)

    def headline(
        self, heading: str, template: str, trust: str, figure: str | None = None, **values: Any
    ) -> None:
        """A finding that leads the first page under this heading, with a plain line on how far to trust it."""
        self.finding(template, figure, key=heading, **values)
        self.findings[heading] |= {"heading": heading, "trust": fill(trust, **values)}
        show.markdown(self.findings[heading]["trust"])

    def people(self, count: Any) -> Any:
        """A count of people, or a table of them, as text that hides small counts."""
        if isinstance(count, pd.Series | pd.DataFrame):
            return count.map(self.people)
        return masked(count, self.settings.privacy_threshold)

    def progress(self, done: int, total: int) -> None:
        """Tell whoever is waiting, at the command line or in the notebook, how far a long step has come."""
        text = f"{done:,} of {total:,} done"
        if self.live:
            handle = DisplayHandle(f"progress-{self.name}")
            (handle.update if done else handle.display)({"text/plain": text}, raw=True)
        elif self.in_run:
            with (self.folder.private / "pending" / f"{self.name}.progress").open("a") as file:
                print(text, file=file)

    # Missing inputs

    def requires(self, present: Any = ..., otherwise: str = "") -> None:
        """In a batch, skip the rest of the chapter unless its input is present: by default, its tables."""
        if present is ...:
            otherwise = lacking(self.data).get(self.number, "")
            present = not otherwise
        self.gate(present, otherwise, "chapter", kernel.CHAPTER_END)

    def needs(self, present: Any, otherwise: str = "") -> None:
        """In a batch, skip this section unless its input is present. The first page lists `otherwise`."""
        self.gate(present, otherwise, "section", kernel.SECTION_END)

    def resume(self) -> None:
        """Start a section that needs nothing more than the chapter does."""
        kernel.open_gate()

    def gate(self, present: Any, otherwise: str, part: str, end: str) -> None:
        kernel.open_gate()
        if present:
            return
        if self.live:
            show.say(f"**This {part} lacks its input.** {{otherwise}}", otherwise=otherwise)
            kernel.explain_errors(f"This {part} lacks its input. {otherwise}")
        else:
            show.say(f"**This {part} is skipped.** {{otherwise}}", otherwise=otherwise)
            kernel.skip_cells(until=end)

    def skipped(self) -> None:
        show.markdown("*Skipped.*", skipped=True)

    # Finishing

    def finish(self) -> None:
        """In a batch, commit the results. In a live kernel, keep them as a draft."""
        kernel.open_gate()
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        findings = list(self.findings.values())
        manifest = Manifest(self.edition.made_from, self.upstream, hashes, self.results, findings)
        if self.live or kernel.is_live():
            self.keep_draft(manifest)
            return
        manifest.code = sources.code_digest(kernel.cells_run()) if any(kernel.cells_run()) else ""
        manifest.sources = sources.analysis_in_use()
        if self.in_run:
            self.folder.keep("pending", self.name, manifest, self.files)
            return
        manifest.sources |= sources.holding(manifest.code, sources.nearby_notebooks(self.name))
        manifest.ticket = uuid.uuid4().hex
        with self.folder.batch(wait=30):  # chapters that papermill runs side by side publish in turn
            self.folder.keep("pending", self.name, manifest, self.files)
            self.edition.publish([self.name])
        if manifest.code:
            show.mark(ticket=manifest.ticket)

    def keep_draft(self, manifest: Manifest) -> None:
        built = self.folder.manifests("built").get(self.name)
        if built and built.outcome() == manifest.outcome() and not built.edited():
            self.folder.discard("drafts", self.name)
            show.markdown("These results are the same as the built ones, so there is no draft to keep.")
        else:
            self.folder.keep("drafts", self.name, manifest, self.files)
            show.markdown(f"Kept as a draft, for the chapters that you run by hand. {self.about_drafts()}")

    def about_drafts(self) -> str:
        return (
            f"The built book is unchanged. To publish, save your notebooks and run `` {self.command} `` "
            "in their folder. To discard all drafts, run `chapter.discard_drafts()`."
        )

    def discard_drafts(self) -> None:
        self.folder.discard("drafts")
        self.remarks.clear()
        show.markdown("The drafts are gone. Run a chapter from its top to see the built results again.")


def font_folder() -> Path:
    """matplotlib reads fonts only from files, and this package holds its own as bytes."""

    def unpack(folder: Path) -> None:
        import pymupdf_fonts

        (folder / "FiraGO.ttf").write_bytes(pymupdf_fonts.myfont("figo"))

    return made_once(user_cache() / "fonts", unpack)


def open_chapter(number: int, institution: str | Path, out: str | Path, effort: str) -> Chapter:
    """Read the inputs. Nothing is deleted, and no lock is kept."""
    kernel.open_gate()
    kernel.refuse_unknown_parameters()
    for name, value in {"institution": institution, "out": out}.items():
        if not isinstance(value, str | Path):  # papermill's -p reads 2024.10 as the number 2024.1
            raise AtlasError(f"{name} must be text, but is {value!r}. Quote it, or give papermill -r {name}.")
    command = f'courseatlas run "{institution}" --notebooks .'
    if out:
        command += f' --out "{out}"'
    if effort != "standard":
        command += f" --effort {effort}"
    chapter = Chapter(number, Edition(str(institution), out, effort), command)
    if not (chapter.live or chapter.in_run):
        chapter.folder.refuse_if_busy()
    show.use_style(chapter.settings.language, font_folder())
    if chapter.settings.simulated:
        show.say("*{name} is simulated: so is every result below.*", name=chapter.settings.name)
    return chapter
