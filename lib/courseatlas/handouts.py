"""Copies of the notebooks, to edit or to teach from."""

import tempfile
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

from courseatlas import AtlasError
from courseatlas.outputs import Folder
from courseatlas.run import run
from courseatlas.sources import find_chapters


def plain(source: Path) -> NotebookNode:
    """The chapter as a notebook that is paired with no script."""
    notebook = jupytext.read(source)
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec}
    return notebook


def for_students(notebook: NotebookNode, out: str) -> None:
    """Put an empty cell in place of each solution, and point the notebook at its own output folder."""
    cells: list[NotebookNode] = []
    for solution, group in groupby(notebook.cells, lambda cell: "solution" in cell.metadata.get("tags", [])):
        cells += [nbformat.v4.new_code_cell("# Your answer")] if solution else group
    for cell in cells:
        if "parameters" in cell.metadata.get("tags", []):
            cell.source = cell.source.replace('out = ""', f'out = "{out}"')
    notebook.cells = cells


def supply(finished: Folder, before: int, out: Folder) -> None:
    """What earlier chapters saved for later ones. The manifests name no source, since those stay behind."""
    out.private.mkdir(parents=True)
    for chapter, manifest in finished.manifests("built").items():
        if int(chapter) < before:
            files = {name: finished.read(chapter, manifest, name) for name in manifest.saved.values()}
            hashes = {name: manifest.files[name] for name in files}
            out.keep("built", chapter, replace(manifest, files=hashes, sources={}), files)
    for path in out.private.rglob("*"):  # nobody in them is real, and a class must be able to read them
        path.chmod(0o755 if path.is_dir() else 0o644)


def copy_notebooks(target: Path, student: bool) -> None:
    """Write every chapter into `target`, or nothing if a file is in the way.

    In a student copy each chapter has a folder of its own, so that rerunning one never outdates another.
    """
    sources = find_chapters(None)
    files = {number: target / f"{source.stem}.ipynb" for number, source in sources.items()}
    outs = {number: f"results/{number:02}" for number in sources} if student else {}
    for path in [*files.values(), *(target / out for out in outs.values())]:
        if path.exists():
            raise AtlasError(f"{path} exists already. Move it, or copy to another folder.")
    target.mkdir(parents=True, exist_ok=True)
    notebooks = {number: plain(source) for number, source in sources.items()}
    if student:
        with tempfile.TemporaryDirectory() as scratch:
            finished = Folder(run("campus", scratch, book=False))
            for number, out in outs.items():
                supply(finished, number, Folder(target / out))
                for_students(notebooks[number], out)
    for number, path in files.items():
        with path.open("x", encoding="utf-8") as file:
            nbformat.write(notebooks[number], file)
