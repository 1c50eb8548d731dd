"""Ways to get at the chapters: as cells, as functions lifted out, under nbval, and in a live kernel."""

import ast
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Semaphore

import jupytext
from jupyter_client import KernelManager

from courseatlas.execution import NEEDS, ThisPython
from courseatlas.sources import find_chapters

SOURCES = find_chapters(None)
SETTINGS = Path(__file__).parents[1] / "pyproject.toml"


class Nbval:
    """Re-executes stored notebooks in a folder of their own. `startup` is code that each kernel runs first."""

    def __init__(self, folder, startup=""):
        self.folder, self.out, self.done = folder, folder / "atlas-out" / "campus", {}
        (folder / "notebooks").mkdir()
        (folder / "ipython/profile_default/startup").mkdir(parents=True)
        (folder / "ipython/profile_default/startup/first.py").write_text(startup)

    def run(self, number):
        notebook = shutil.copy(SOURCES[number].with_suffix(".ipynb"), self.folder / "notebooks")
        words = [sys.executable, "-m", "pytest", "-c", SETTINGS, "--rootdir", self.folder, "-q", "--color=no"]
        self.done[number] = subprocess.run(
            [*words, "--nbval", "--nbval-current-env", notebook],
            cwd=self.folder,
            env=os.environ | {"IPYTHONDIR": str(self.folder / "ipython")},
            capture_output=True,
            text=True,
        )
        return self.done[number]

    def run_all(self, numbers):
        """Two at a time, each after those that it needs."""
        lanes, futures = Semaphore(2), {}

        def run_in_turn(number):
            for earlier in set(NEEDS.get(number, range(number))) & futures.keys():
                futures[earlier].result()
            with lanes:
                self.run(number)

        with ThreadPoolExecutor(len(numbers)) as pool:
            for number in numbers:
                futures[number] = pool.submit(run_in_turn, number)


class Reader(KernelManager):
    kernel_spec = ThisPython.kernel_spec


@contextmanager
def live_kernel(folder):
    """Yields a function that runs a cell as JupyterLab does, and returns the text that it shows."""
    manager = Reader()
    manager.start_kernel(cwd=str(folder))
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(120)

    def run(source):
        shown = []

        def collect(message):
            content = message["content"]
            data = content.get("data", {})
            if "traceback" in content:
                shown.append("ERROR " + "\n".join(content["traceback"]))
            elif message["msg_type"] == "stream":
                shown.append(content["text"])
            elif not re.fullmatch(r"[\d,]+ of [\d,]+ done", data.get("text/plain", "")):
                shown.extend(text for kind, text in data.items() if kind.startswith("text/"))

        client.execute_interactive(source, allow_stdin=True, output_hook=collect, timeout=600)
        return "".join(shown)

    try:
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def code_cells(number):
    return [cell for cell in jupytext.read(SOURCES[number]).cells if cell.cell_type == "code"]


def lift(number, name, *helpers):
    """A chapter's function, which must take all else as arguments: none of the chapter's other code is run."""
    statements = ast.parse(SOURCES[number].read_text("utf-8")).body
    imports = [node for node in statements if isinstance(node, ast.Import | ast.ImportFrom)]
    functions = [node for node in statements if getattr(node, "name", "") in (name, *helpers)]
    namespace = {}
    exec(compile(ast.Module([*imports, *functions], []), SOURCES[number], "exec"), namespace)
    return namespace[name]


def top_level(node):
    """The nodes that run in the notebook's own scope, in the order of their evaluation."""
    if isinstance(node, ast.Assign):
        children = [node.value, *node.targets]
    elif isinstance(node, ast.For):
        children = [node.iter, node.target, *node.body]
    elif isinstance(node, ast.FunctionDef | ast.Lambda | ast.ClassDef | ast.expr) and not isinstance(
        node, ast.Tuple | ast.List | ast.Starred
    ):
        children = []
    else:
        children = list(ast.iter_child_nodes(node))
    yield from (inner for child in children for inner in top_level(child)) if children else [node]


def names_in(source):
    """The names that a cell sets or changes in place, and those that it takes from other cells."""
    tree, bound, taken = ast.parse(source), set(), set()
    for node in top_level(tree):
        inner = list(ast.walk(node))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
            continue
        local = {each.arg for each in inner if isinstance(each, ast.arg)}
        local |= {each.id for each in inner if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
        taken |= {each.id for each in inner if isinstance(each, ast.Name)} - local - bound
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            bound.add(node.name)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            bound |= {each.id for each in ast.walk(node.value) if isinstance(each, ast.Name)}
    return bound, taken
