"""Execute chapters in kernels of this Python, into the pending layer."""

import os
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

import jupytext
import nbformat
from ipykernel.kernelspec import make_ipkernel_cmd
from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from courseatlas import DISK_FULL, AtlasError
from courseatlas.binding import add_notebook
from courseatlas.edition import RUN_VARIABLE, Edition
from courseatlas.forks import Fork, fork_server, start_by_fork
from courseatlas.inputs.cache import owner_only
from courseatlas.sources import code_in, holding

# What each chapter reads, directly or not. One that is not listed waits for all before it.
NEEDS = {
    0: [],
    1: [],
    2: [1],
    3: [1, 2],
    4: [1, 2],
    5: [1, 2],
    6: [1, 2],
    7: [],
    8: [],
    9: [1, 2],
    11: [1, 2, 5],
    12: [8],
    13: [1, 2, 5],
}
LONGEST = {1, 2, 8, 9}  # these start as soon as they can, so that none is left to run alone at the end
# Chapters run side by side, so idle threads must sleep and not spin.
QUIET_THREADS = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}
console = Console(stderr=True)


class ThisPython(AsyncKernelManager):
    """The kernel named python3 may belong to any environment on the machine."""

    @property
    def kernel_spec(self) -> KernelSpec:
        return KernelSpec(argv=make_ipkernel_cmd(extra_arguments=["--log-level=CRITICAL"]), language="python")


def kernel_environment(lanes: int) -> dict[str, str]:
    """Each lane gets its share of the cores: a product's threads waste time when they have to take turns."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(cpu_count() // lanes))
    return threads | dict(os.environ) | QUIET_THREADS | {RUN_VARIABLE: "1"}


def with_parameters(source: Path, edition: Edition) -> nbformat.NotebookNode:
    """As papermill would prepare it."""
    try:
        notebook = jupytext.read(source)
    except ValueError:
        raise AtlasError(f"{source} is not a notebook, or is damaged.") from None
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in c.metadata.get("tags", [])]
    values = {"institution": edition.institution, "out": str(edition.folder.root), "effort": edition.effort}
    code = "\n".join(f"{name} = {value!r}" for name, value in values.items())
    places = [i + 1 for i, cell in enumerate(notebook.cells) if "parameters" in cell.metadata.get("tags", [])]
    injected = nbformat.v4.new_code_cell(code, metadata={"tags": ["injected-parameters"]})
    notebook.cells.insert(places[0] if places else 0, injected)
    return notebook


def explain(error: CellExecutionError, chapter: str, failed: Path) -> Exception:
    if error.ename == "AtlasError":
        return AtlasError(error.evalue)
    if DISK_FULL.search(error.evalue):
        return OSError(error.evalue)
    moved = error.ename in ("ImportError", "ModuleNotFoundError") and "courseatlas" in error.evalue
    advice = "\nCHANGELOG.md lists the names that have moved." if moved else ""
    return AtlasError(f"Chapter {chapter} failed with {error.ename}: {error.evalue}\nSee {failed}{advice}")


def execute(source: Path, edition: Edition, environment: dict[str, str], fork: Fork | None) -> None:
    """Run one chapter. Its notebook leaves private/ only if it succeeds: a traceback may hold anything."""
    folder, chapter = edition.folder, source.name[:2]
    notebook, code = with_parameters(source, edition), code_in(source)
    pair = holding(code, source.parent.glob(f"{source.stem}.*"))
    failed = folder.private / "failed" / f"{source.stem}.ipynb"
    client = NotebookClient(
        notebook, kernel_manager_class=ThisPython, record_timing=False, coalesce_streams=True
    )
    if fork:
        start_by_fork(client.create_kernel_manager(), fork)
    try:
        client.execute(env=environment)
    except CellExecutionError as error:
        failed.parent.mkdir(exist_ok=True)
        nbformat.write(notebook, failed)
        owner_only(failed.parent)
        raise explain(error, chapter, failed) from None
    except DeadKernelError:
        raise AtlasError(f"Chapter {chapter} was killed, perhaps for lack of memory.") from None
    failed.unlink(missing_ok=True)
    manifest = folder.manifests("pending").get(chapter)
    if manifest is None:
        raise AtlasError(f"{source.name} must open chapter {int(chapter)} and end with chapter.finish().")
    manifest.code, manifest.sources = code, manifest.sources | pair
    add_notebook(folder, chapter, manifest, source.stem, notebook)


def last_step(edition: Edition, number: int) -> str:
    file = edition.folder.private / "pending" / f"{number:02}.progress"
    lines = file.read_text().splitlines() if file.exists() else []
    return f": {lines[-1]}" if lines else ""


def execute_all(sources: dict[int, Path], edition: Edition) -> None:
    """Start each chapter once those it needs are done; two at a time if there are two cores."""
    (edition.folder.private / "pending").mkdir(exist_ok=True)
    if not sources:
        return
    waiting, lanes = dict(sources), min(2, cpu_count(), len(sources))
    environment = kernel_environment(lanes)
    running: dict[Future[None], int] = {}
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with ThreadPoolExecutor(lanes) as pool, fork_server(environment) as fork, progress:
        tasks = {}
        while waiting or running:
            for number in sorted(waiting, key=lambda number: (number not in LONGEST, number)):
                unfinished = {*waiting, *running.values()}
                if len(running) < lanes and unfinished.isdisjoint(NEEDS.get(number, range(number))):
                    running[pool.submit(execute, waiting.pop(number), edition, environment, fork)] = number
                    tasks[number] = progress.add_task(sources[number].stem)
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                number = running.pop(future)
                edition.refuse_changed_inputs()  # first, since it may be why the chapter failed
                future.result()
                progress.update(tasks[number], visible=False)
                console.print(f"{sources[number].stem:28}{progress.tasks[tasks[number]].elapsed:5.0f} s")
            for number in running.values():
                progress.update(tasks[number], description=sources[number].stem + last_step(edition, number))
