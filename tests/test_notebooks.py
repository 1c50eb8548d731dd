"""The stored edition: in step with its sources, and true of today's code."""

import os
import shutil
import subprocess
import sys

import jupytext
import pytest

from courseatlas import SHIPPED

SOURCES = sorted((SHIPPED / "notebooks").glob("*.py"))
each_chapter = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)


def cells(path):
    return [
        (cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in jupytext.read(path).cells
    ]


def nbval(campus_run, tmp_path, stem, **variables):
    """Re-execute a stored notebook at another path, on a copy of a fresh run's working files."""
    shutil.copytree(campus_run / "private", tmp_path / "atlas-out/campus/private")
    (tmp_path / "notebooks").mkdir()
    shutil.copy(SHIPPED / "notebooks" / f"{stem}.ipynb", tmp_path / "notebooks")
    words = [
        sys.executable,
        "-m",
        "pytest",
        "--nbval",
        "--nbval-current-env",
        "--color=no",
        "-qx",
        "notebooks",
    ]
    return subprocess.run(words, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)


@each_chapter
def test_the_pair_is_in_step(source):
    assert cells(source) == cells(source.with_suffix(".ipynb")), "run `make edition`"


@each_chapter
def test_a_chapter_has_the_shape_of_a_lesson(source):
    found = cells(source)
    prose = " ".join(" ".join(text.split()) for kind, text, _ in found if kind == "markdown")
    assert "will learn" in prose
    assert prose.index("## Summary") < prose.index("## Exercises")
    assert prose.count("**Exercise ") in (3, 4)
    assert sum(kind == "code" and "solution" in tags for kind, _, tags in found) >= prose.count("**Exercise ")
    assert found[-1][1] == "chapter.finish()"


@each_chapter
def test_stored_outputs_are_todays(campus_run, tmp_path, source):
    done = nbval(campus_run, tmp_path, source.stem)
    assert done.returncode == 0, done.stdout[-4000:]


@pytest.mark.parametrize(
    ("stem", "module", "function", "damage"),
    [
        ("03_analogy_validation", "courses/validation.py", "ranks", "right(*args, **kwargs) + 1"),
        (
            "07_mooc_ngram_prediction",
            "learners/ngrams.py",
            "count_ngrams",
            "right(*args, **kwargs)[..., ::-1]",
        ),
    ],
)
def test_nbval_notices_broken_code(campus_run, tmp_path, stem, module, function, damage):
    """The damage is done as the kernel starts, so that no hash of a file can give it away."""
    name = "courseatlas." + module.removesuffix(".py").replace("/", ".")
    startup = tmp_path / "ipython/profile_default/startup"
    startup.mkdir(parents=True)
    (startup / "damage.py").write_text(
        f"import {name} as damaged\n"
        f"damaged.{function} = lambda *args, right=damaged.{function}, **kwargs: {damage}\n"
    )
    done = nbval(campus_run, tmp_path, stem, IPYTHONDIR=str(tmp_path / "ipython"))
    assert done.returncode == 1
    assert "Cell outputs differ" in done.stdout


def test_the_stored_figures_are_those_of_the_run(campus_run):
    stored = {file.name for file in (SHIPPED / "figures").glob("[0-9]*.png")}
    assert stored == {file.name for file in (campus_run / "figures").iterdir()}
