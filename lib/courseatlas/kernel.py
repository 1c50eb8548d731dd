"""The kernel that a chapter runs in: whether a person is at it, and what becomes of cells that lack their input."""

import re
from contextlib import ExitStack
from typing import Any

from IPython import get_ipython

from courseatlas import AtlasError
from courseatlas.sources import PARAMETERS

# The cells at which a skipped chapter, or a skipped section, ends.
CHAPTER_END = r"open_chapter\(|^chapter\.finish\("
SECTION_END = CHAPTER_END + r"|^chapter\.(requires|needs|resume)\("

hooks = ExitStack()


def is_live() -> bool:
    """Jupyter lets a cell ask for input. papermill, nbval and nbconvert do not, and a script has no shell."""
    shell = get_ipython()
    if kernel := getattr(shell, "kernel", None):
        return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
    return shell is not None


def cells_run() -> list[str]:
    shell = get_ipython()
    return shell.history_manager.input_hist_raw if shell else []


def refuse_unknown_parameters() -> None:
    """papermill only warns about these, and a mistyped `institution` would run the wrong book."""
    injected = "\n".join(cell for cell in cells_run() if cell.startswith("# Parameters\n"))
    for name in re.findall(r"^(?!PAPERMILL_)(\w+) =", injected, re.MULTILINE):
        if name not in PARAMETERS:
            raise AtlasError(f"Unknown parameter {name!r}. The parameters are: {', '.join(PARAMETERS)}.")


def open_gate() -> None:
    hooks.close()


def skip_cells(until: str) -> None:
    """For a batch: IPython passes each cell through the gate before running it."""

    def gate(lines: list[str]) -> list[str]:
        return lines if re.search(until, "".join(lines), re.MULTILINE) else ["chapter.skipped()\n"]

    if shell := get_ipython():
        shell.input_transformers_cleanup.append(gate)
        hooks.callback(shell.input_transformers_cleanup.remove, gate)


def explain_errors(cause: str) -> None:
    """For a live kernel: every cell runs, and one that fails gives one line, with the likely cause."""

    def explain(shell: Any, kind: type, error: Exception, traceback: Any, tb_offset: Any = None) -> None:
        shell._showtraceback(kind, error, [f"{kind.__name__}: {error} ({cause})"])

    if shell := get_ipython():
        shell.set_custom_exc((Exception,), explain)
        hooks.callback(shell.set_custom_exc, (), None)
