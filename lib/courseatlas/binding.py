"""From finished chapters to the HTML book, with its companions."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from courseatlas import stored
from courseatlas.edition import Edition
from courseatlas.manifest import Manifest
from courseatlas.outputs import Folder, write_files
from courseatlas.publishing.skips import marks


def tidy(notebook: NotebookNode) -> NotebookNode:
    """Without the paths, clock times and ticket of its run, so that equal runs give equal files."""
    notebook.metadata.pop("papermill", None)
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in c.metadata.get("tags", [])]
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # which has cell ids
    for position, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags")
        cell.id, cell.metadata = f"cell-{position}", {"tags": tags} if tags else {}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if "ticket" not in marks(output)]
    return notebook


def add_notebook(folder: Folder, chapter: str, manifest: Manifest, stem: str, notebook: NotebookNode) -> None:
    """Make the chapter pending, with its executed notebook among its files."""
    files = {name: folder.read(chapter, manifest, name) for name in manifest.files}
    name = f"notebooks/{stem}.ipynb"
    files[name] = (nbformat.writes(tidy(notebook)) + "\n").encode()
    manifest.files[name] = hashlib.sha256(files[name]).hexdigest()
    folder.keep("pending", chapter, manifest, files)


def executed_notebooks(tickets: dict[str, str], folders: Iterable[Path]) -> dict[str, Path]:
    """By chapter, the notebook that papermill wrote, if it is within two levels of one of the folders."""
    patterns = ["*.ipynb", "*/*.ipynb", "*/*/*.ipynb"] if tickets else []
    found = {}
    for file in (file for folder in folders for pattern in patterns for file in folder.glob(pattern)):
        content = file.read_bytes() if file.is_file() else b""
        for chapter, ticket in tickets.items():
            if f'"ticket": "{ticket}"'.encode() in content:
                found[chapter] = file
    return found


def page_name(chapter: str, notebook: NotebookNode, known: dict[int, Path]) -> str:
    """That of papermill's input if it is named like a chapter, or else that of the book's own chapter."""
    given = Path(notebook.metadata.get("papermill", {}).get("input_path") or "").stem
    if re.fullmatch(rf"{chapter}_[\w-]+", given):
        return given
    return known[int(chapter)].stem if int(chapter) in known else f"{chapter}_chapter"


def stage_book(edition: Edition, unsupported: dict[str, str]) -> None:
    """Build the book from every chapter that will be current, ready to be published with them."""
    from courseatlas import companions
    from courseatlas.publishing.book import build_book

    folder, settings, chapters = edition.folder, edition.settings.public(), edition.outcome()

    @cache
    def saved(number: int, name: str) -> Any:
        chapter = f"{number:02}"
        file = chapters[chapter].saved.get(name) if chapter in chapters else None
        return file and stored.decode(Path(file).suffix, folder.read(chapter, chapters[chapter], file))

    notebooks, extras = {}, {}
    for chapter, manifest in chapters.items():
        if name := manifest.notebook:
            notebooks[Path(name).stem] = nbformat.reads(folder.read(chapter, manifest, name).decode(), 4)
        for name in manifest.files:
            if name.startswith("book/"):
                extras[name.removeprefix("book/")] = folder.read(chapter, manifest, name)
    if page := companions.explorer(settings, saved):
        extras["atlas.html"] = page.encode()
    if (briefs := companions.briefs(settings, saved)) is not None:
        extras |= {f"briefs/{brief.file}": brief.html.encode() for brief in briefs.itertuples()}
    build_book(notebooks, edition.summary(chapters), extras, folder.staged / "book", unsupported)
    write_files(folder.staged / "book", extras)
