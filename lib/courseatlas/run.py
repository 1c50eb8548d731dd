"""Run the chapters with papermill, then bind the book."""

import logging
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
from joblib import cpu_count
from nbclient.exceptions import DeadKernelError
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from courseatlas import SHIPPED, AtlasError
from courseatlas.edition import RUN_VARIABLE, Edition

# A chapter that is not listed waits for all before it.
NEEDS = {0: [], 1: [], 2: [1], 3: [2], 4: [2], 5: [2], 6: [2], 7: [], 8: [], 9: [2, 5]}
# Chapters run side by side, so idle threads must sleep and not spin.
QUIET_THREADS = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}
console = Console(stderr=True)


def find_chapters(folder: Path | None) -> dict[int, Path]:
    """The shipped sources, or a folder of edited copies; of a pair, the one saved last."""
    patterns = ["[0-9][0-9]_*.py", "[0-9][0-9]_*.ipynb"] if folder else ["[0-9][0-9]_*.py"]
    files = [file for pattern in patterns for file in (folder or SHIPPED / "notebooks").glob(pattern)]
    if not files:
        raise AtlasError(f"{folder} holds no chapter such as 01_preprocessing.ipynb.")
    by_age = sorted(files, key=lambda file: file.stat().st_mtime)
    return dict(sorted({int(file.name[:2]): file for file in by_age}.items()))


@contextmanager
def environment(variables: dict[str, str]) -> Iterator[None]:
    """Kernels inherit the environment."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def execute(source: Path, institution: str, edition: Edition) -> None:
    """Run one chapter. Its notebook leaves private/ only if it succeeds: a traceback may hold anything."""
    folder, number = edition.folder, source.name[:2]
    notebook = jupytext.read(source)
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    failed = folder.private / "failed" / f"{source.stem}.ipynb"
    failed.parent.mkdir(exist_ok=True)
    (folder.state / f"{number}.progress").unlink(missing_ok=True)
    parameters = {"institution": institution, "out": str(folder.root), "effort": edition.effort}
    options = {"progress_bar": False, "request_save_on_cell_execute": False, "autosave_cell_every": 0}
    try:
        notebook = papermill.execute_notebook(
            notebook, failed, parameters, extra_arguments=["--log-level=CRITICAL"], **options
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == "AtlasError":
            raise AtlasError(error.evalue) from None
        raise AtlasError(
            f"Chapter {number} failed with {error.ename}: {error.evalue}\nSee {failed}"
        ) from None
    except DeadKernelError:
        raise AtlasError(f"Chapter {number} was killed, perhaps for lack of memory.") from None
    if "result" not in folder.stamp(number):
        raise AtlasError(f"{source.name} must open chapter {int(number)} and end with chapter.finish().")
    failed.unlink()
    owner = f"{number}.notebook"
    edition.begin(owner)
    name = f"notebooks/{source.stem}.ipynb"
    files = {name: folder.write(owner, name, nbformat.writes(tidy(notebook)) + "\n")}
    edition.end(owner, {number: folder.stamp(number)["result"]}, files=files)


def tidy(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Without the paths and clock times that papermill adds, so that equal runs give equal files."""
    notebook.metadata.pop("papermill")
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags]
    for position, cell in enumerate(notebook.cells):
        cell.id, cell.metadata = (
            f"cell-{position}",
            {"tags": cell.metadata.tags} if cell.metadata.tags else {},
        )
    return notebook


def execute_all(sources: dict[int, Path], institution: str, edition: Edition) -> None:
    """Start each chapter, in order, once those it needs are done; two at a time if there are two cores."""
    waiting, lanes = dict(sources), min(2, cpu_count())
    running: dict[Future[None], int] = {}
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with ThreadPoolExecutor(lanes) as pool, Progress(*columns, console=console, transient=True) as progress:
        tasks = {}
        while waiting or running:
            for number in list(waiting):
                unfinished = {*waiting, *running.values()}
                if len(running) < lanes and unfinished.isdisjoint(NEEDS.get(number, range(number))):
                    running[pool.submit(execute, waiting.pop(number), institution, edition)] = number
                    tasks[number] = progress.add_task(sources[number].stem)
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                number = running.pop(future)
                future.result()
                progress.update(tasks[number], visible=False)
                console.print(f"{sources[number].stem:28}{progress.tasks[tasks[number]].elapsed:5.0f} s")
            for number in running.values():
                with suppress(FileNotFoundError):
                    step = (edition.folder.state / f"{number:02}.progress").read_text()
                    progress.update(tasks[number], description=f"{sources[number].stem}: {step}")


def run(
    institution: str = "campus",
    out: str | Path = "",
    effort: str = "standard",
    chapters: list[int] | None = None,
    notebooks: Path | None = None,
    book: bool = True,
) -> Path:
    """Run the book, or some of its chapters, and return the path of its first page (or of the folder)."""
    sources = find_chapters(notebooks)
    if unknown := set(chapters or []) - set(sources):
        raise AtlasError(f"There is no chapter {min(unknown)}. There are: {', '.join(map(str, sources))}.")
    sources = {number: source for number, source in sources.items() if chapters is None or number in chapters}
    with console.status("Reading the inputs"):
        edition = Edition(institution, out, effort)
        edition.check_enrollments()
    folder = edition.folder
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with folder.lock("run"), environment(QUIET_THREADS | {RUN_VARIABLE: str(folder.root)}):
        claimed = {"summary": ["summary.json"], "02": ["vectors.tsv", "metadata.tsv", "vectors.kv"]}
        claimed |= {"book": ["book/index.html", "book/atlas.html"]}
        claimed |= {f"{n:02}.notebook": [f"notebooks/{source.stem}.ipynb"] for n, source in sources.items()}
        for owner in {*claimed, *folder.stamps()}:
            folder.refuse_if_busy(owner)
            folder.refuse_foreign(owner, [*claimed.get(owner, []), *folder.ledger(owner)])
        for needed in {n for number in sources for n in NEEDS.get(number, [])} - set(sources):
            if fault := folder.fault(f"{needed:02}", edition.source):
                raise AtlasError(f"{fault}. Add it to --chapters, or run them all.")
        execute_all(sources, institution, edition)
        if book:
            with console.status("Binding the book"):
                bind(edition)
    return folder.root / "book" / "index.html" if book else folder.root


def bind(edition: Edition) -> None:
    """Write the explorer and the HTML book from every chapter that is current."""
    from courseatlas.publishing.book import build_book
    from courseatlas.publishing.explorer import explorer_page

    folder, settings, finished = edition.folder, edition.settings, edition.finished()
    edition.begin("book")

    def saved(number: int, name: str) -> Any:
        return folder.load(number, name, edition.source) if f"{number:02}" in finished else None

    if (points := saved(5, "map")) is not None:
        parts = saved(1, "courses"), saved(2, "space"), points, saved(6, "topics")
        page = explorer_page(
            settings.name,
            settings.simulated,
            *parts,
            threshold=settings.privacy_threshold,
            about=settings.about,
        )
        folder.write("book", "book/atlas.html", page)
    written = [name for owner in ("book", *finished) for name in folder.ledger(owner)]
    extras = {name[5:]: (folder.root / name).read_bytes() for name in written if name.startswith("book/")}
    files = [folder.root / name for owner in finished for name in folder.ledger(f"{owner}.notebook")]
    with tempfile.TemporaryDirectory(dir=folder.scratch) as scratch:
        build_book(
            {file.stem: nbformat.read(file, 4) for file in files}, edition.summary(), extras, Path(scratch)
        )
        pages = {f.relative_to(scratch).as_posix(): f for f in Path(scratch).rglob("*") if f.is_file()}
        # The first page goes last: where it stands, the book is whole.
        for name in sorted(pages.keys() - extras.keys(), key=lambda name: name == "index.html"):
            folder.write("book", f"book/{name}", pages[name].read_bytes())
    edition.end("book", {owner: stamp["result"] for owner, stamp in finished.items()})
