"""Small books, and what they leave in a folder."""

import subprocess
import sys

import jupytext
import pandas as pd

from courseatlas.chapter import open_chapter

START = """# %% [markdown]
# # Chapter {0}
# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"
# %%
from courseatlas.chapter import open_chapter
chapter = open_chapter({0}, institution, out, effort)
"""


def first(college, out, value=1, effort="quick"):
    chapter = open_chapter(1, college, out, effort)
    chapter.save("value", value)
    chapter.export("first", pd.DataFrame({"value": [value]}))
    chapter.finish()


def second(college, out):
    chapter = open_chapter(2, college, out, "quick")
    chapter.record("double", 2 * chapter.load(1, "value"))
    chapter.export("second", pd.DataFrame({"value": [0]}))
    chapter.finish()


def public(out):
    files = {file.relative_to(out).as_posix(): file for file in out.rglob("*") if file.is_file()}
    return {name: file.read_bytes() for name, file in files.items() if not name.startswith("private/")}


def results(out):
    """Everything but caches, drafts and failed notebooks."""
    return public(out) | public(out / "private" / "built")


def write_chapter(folder, number, *cells):
    text = START.format(number) + "".join(f"# %%\n{cell}\n" for cell in (*cells, "chapter.finish()"))
    notebook = jupytext.reads(text, "py:percent")
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    (folder / "chapters").mkdir(exist_ok=True)
    jupytext.write(notebook, folder / "chapters" / f"{number:02}_small.ipynb")
    return folder / "chapters"


def two_chapters(folder, value=21):
    write_chapter(folder, 1, f"chapter.save('value', {value})")
    cells = (
        "chapter.record('double', 2 * chapter.load(1, 'value'))",
        "chapter.write('book/extra.html', 'Extra')",
    )
    return write_chapter(folder, 2, *cells)


def command(*words):
    return [sys.executable, "-c", "from courseatlas.cli import main; main()", *map(str, words)]


def atlas(*words, **options):
    return subprocess.run(command(*words), capture_output=True, encoding="utf-8", **options)
