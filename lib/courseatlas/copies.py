"""Copies of the notebooks, to edit or to teach from."""

import shutil
import tempfile
from itertools import groupby
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

from courseatlas import AtlasError
from courseatlas.folder import Folder
from courseatlas.run import find_chapters, run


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


def copy_results(finished: Folder, before: int, out: Path) -> None:
    """What earlier chapters saved for later ones, with the stamps that vouch for it."""
    for pattern in ("state/[0-9][0-9].stamp", "state/[0-9][0-9].ledger", "work/[0-9][0-9]_*"):
        for file in finished.private.glob(pattern):
            if int(file.name[:2]) < before:
                copy = out / file.relative_to(finished.root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)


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
                copy_results(finished, number, target / out)
                for_students(notebooks[number], out)
    for number, path in files.items():
        with path.open("x", encoding="utf-8") as file:
            nbformat.write(notebooks[number], file)
