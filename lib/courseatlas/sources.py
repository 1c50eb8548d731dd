"""Where the chapters' sources are, and whether their code has changed."""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from courseatlas import SHIPPED, AtlasError
from courseatlas.inputs.cache import digest

PARAMETERS = ("institution", "out", "effort")
# Prose, comments and parameters: a change to these changes no result.
NOT_CODE = re.compile(rf"\s*(#|$)|({'|'.join(PARAMETERS)}|PAPERMILL_\w+) = ")
ANALYSIS = re.compile(r"courseatlas\.(courses\.|learners\.|advising\.|inputs\.cleaning)")


def find_chapters(folder: Path | None) -> dict[int, Path]:
    """The shipped sources, or a folder of edited copies; of a pair, the one saved last."""
    patterns = ["[0-9][0-9]_*.py", "[0-9][0-9]_*.ipynb"] if folder else ["[0-9][0-9]_*.py"]
    files = [file for pattern in patterns for file in (folder or SHIPPED / "notebooks").glob(pattern)]
    if not files:
        raise AtlasError(f"{folder} holds no chapter such as 01_preprocessing.ipynb.")
    by_age = sorted(files, key=lambda file: file.stat().st_mtime)
    return dict(sorted({int(file.name[:2]): file.resolve() for file in by_age}.items()))


def code_digest(cells: Iterable[str]) -> str:
    """The same for a chapter as a script, as a notebook, and as the cells that a kernel was sent."""
    lines = [line.rstrip() for cell in cells for line in cell.splitlines() if not NOT_CODE.match(line)]
    return digest(lines[: lines.index("chapter.finish()")] if "chapter.finish()" in lines else lines)


def code_in(path: Path) -> str:
    text = path.read_text("utf-8", errors="replace")
    if path.suffix == ".py":
        return code_digest([text])
    try:
        cells = json.loads(text)["cells"]
    except (ValueError, KeyError):
        return ""
    return code_digest("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def holding(code: str, files: Iterable[Path]) -> dict[str, str]:
    """Those of the files that have this code."""
    return {str(file.resolve()): code for file in files if file.is_file() and code_in(file) == code}


def nearby_notebooks(chapter: str) -> list[Path]:
    """papermill does not tell a kernel which file it is running, so these are the candidates."""
    files = [file for folder in ("", "*/") for file in Path.cwd().glob(f"{folder}{chapter}_*.ipynb")]
    return [file for file in files if b'"papermill": {' not in file.read_bytes()]


def analysis_in_use() -> dict[str, str]:
    """The code of each of lib's analysis modules that this process has imported."""
    modules = [module for name, module in list(sys.modules.items()) if ANALYSIS.match(name)]
    return {module.__file__: code_in(Path(module.__file__)) for module in modules if module.__file__}
