"""The package as users get it: from a wheel or a git URL, used in an empty folder far from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.slow
QUICK = ["--effort", "quick"]


def call(*command, cwd, scripts=None):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if scripts:
        env["PATH"] = f"{scripts}{os.pathsep}{env['PATH']}"
    program = shutil.which(command[0], path=env["PATH"])
    done = subprocess.run([program, *command[1:]], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("lib", "notebooks", "data"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        call("git", *author, *command, cwd=folder)
    return folder


def install(source, folder, as_wheel=False):
    """Install into a new environment that borrows this one's libraries, but not its courseatlas."""
    venv.create(folder)
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    python = shutil.which("python", path=paths["scripts"])
    # A folder named in a .pth file has its own .pth files ignored, and with them an editable install.
    libraries = [path for path in sys.path if path.endswith("-packages")]
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(libraries))
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    if as_wheel:
        call(python, "-m", "pip", "wheel", *offline, source, cwd=folder)
        source = next(folder.glob("*.whl"))
    call(python, "-m", "pip", "install", "--ignore-installed", *offline, source, cwd=folder)
    shipped = call(python, "-c", "import courseatlas; print(courseatlas.SHIPPED)", cwd=folder)
    assert Path(shipped).is_relative_to(folder)
    return paths["scripts"]


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    return install(repository, tmp_path_factory.mktemp("wheel"), as_wheel=True)


def test_a_wheel_runs_the_book_and_edited_copies(from_wheel, tmp_path):
    def atlas(*arguments):
        return call("courseatlas", *arguments, cwd=tmp_path, scripts=from_wheel)

    atlas("run", *QUICK, "--chapters", "1,2", "--no-book")
    assert (tmp_path / "atlas-out" / "campus" / "vectors.tsv").is_file()
    atlas("copy", "mine")
    file = next(tmp_path.glob("mine/01_*.ipynb"))
    notebook = nbformat.read(file, 4)
    notebook.cells.insert(-1, nbformat.v4.new_code_cell("print('Edited', 6 * 7)"))
    nbformat.write(notebook, file)
    first_page = Path(atlas("run", *QUICK, "--chapters", "1", "--notebooks", "mine"))
    assert first_page == tmp_path / "atlas-out" / "campus" / "book" / "index.html"
    assert "Edited 42" in first_page.with_name(f"{file.stem}.html").read_text("utf-8")


def test_plain_papermill_and_bind_give_the_book_and_the_explorer(from_wheel, tmp_path):
    call("courseatlas", "copy", "notebooks", cwd=tmp_path, scripts=from_wheel)
    for file in sorted(tmp_path.glob("notebooks/0[125]_*.ipynb")):
        parameters = ["-p", "institution", "campus", "-p", "out", "result", "-p", "effort", "quick"]
        call("python", "-m", "papermill", file, file.name, *parameters, cwd=tmp_path, scripts=from_wheel)
    findings = json.loads((tmp_path / "result" / "summary.json").read_text())["findings"]
    assert {finding["chapter"] for finding in findings} == {1, 2, 5}
    next(tmp_path.glob("01_*.ipynb")).unlink()  # so that it has to run again
    book = Path(
        call("courseatlas", "bind", "campus", "--out", "result", cwd=tmp_path, scripts=from_wheel)
    ).parent
    assert sorted(page.name[:2] for page in book.glob("[0-9][0-9]_*.html")) == ["01", "02", "05"]
    assert (book / "atlas.html").is_file()


def test_a_git_url_runs_the_book_and_copies_it(repository, tmp_path_factory, tmp_path):
    scripts = install(f"git+{repository.as_uri()}", tmp_path_factory.mktemp("git") / "venv")
    first_page = call("courseatlas", "run", *QUICK, "--chapters", "1", cwd=tmp_path, scripts=scripts)
    assert "01_preprocessing.html" in Path(first_page).read_text("utf-8")
    call("courseatlas", "copy", "mine", cwd=tmp_path, scripts=scripts)
    assert len(list(tmp_path.glob("mine/*.ipynb"))) == len(list(ROOT.glob("notebooks/[0-9]*.py")))
