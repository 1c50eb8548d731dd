import shutil

import nbformat
import papermill
import pytest
from chapters import code_cells, live_kernel
from folders import results

from courseatlas import SHIPPED, AtlasError, handouts
from courseatlas.handouts import copy_notebooks
from courseatlas.inputs.examples import locate
from courseatlas.sources import find_chapters

NAMES = [f"{source.stem}.ipynb" for source in find_chapters(None).values()]


def solutions(notebook):
    return [cell for cell in notebook.cells if "solution" in cell.metadata.get("tags", [])]


def test_a_copy_is_plain_and_whole(tmp_path):
    copy_notebooks(tmp_path / "new" / "mine", student=False)
    files = sorted((tmp_path / "new" / "mine").iterdir())
    assert [file.name for file in files] == NAMES
    for file in files:
        notebook = nbformat.read(file, 4)
        assert list(notebook.metadata) == ["kernelspec"]
        assert solutions(notebook) and not any(cell.get("outputs") for cell in notebook.cells)


@pytest.mark.parametrize("student", [False, True])
def test_a_file_in_the_way_stops_the_copy(tmp_path, student):
    (tmp_path / NAMES[-1]).write_text("my work")
    with pytest.raises(AtlasError, match=f"{NAMES[-1]} exists"):
        copy_notebooks(tmp_path, student)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["my work"]


@pytest.fixture(scope="module")
def handout(tmp_path_factory, campus_run):
    """A student copy, moved after it was made. The session's run of the campus serves as its run."""
    folder = tmp_path_factory.mktemp("student")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(handouts, "run", lambda *arguments, **options: campus_run)
        copy_notebooks(folder / "made", student=True)
    return shutil.move(folder / "made", folder / "moved")


def test_students_get_exercises_without_solutions(handout):
    for name in NAMES:
        notebook = nbformat.read(handout / name, 4)
        sources = [cell.source for cell in notebook.cells]
        assert not solutions(notebook)
        assert sources.count("# Your answer") == "".join(sources).count("**Exercise ") >= 3
        assert f'out = "results/{name[:2]}"' in "".join(sources)


@pytest.mark.slow
def test_a_student_can_run_chapters_in_any_order(handout, tmp_path):
    for name in [NAMES[-1], NAMES[1], NAMES[4]]:
        papermill.execute_notebook(handout / name, tmp_path / name, cwd=handout, progress_bar=False)
        assert (handout / "results" / name[:2] / "private" / "built" / name[:2]).is_dir()
    assert list((handout / "results" / "04" / "figures").glob("04_*.png"))


@pytest.mark.slow
def test_supplied_results_survive_experiments_and_another_system(handout, tmp_path, monkeypatch):
    """The student's machine simulates the campus for itself, and Windows ends its lines otherwise."""
    monkeypatch.setenv("COURSEATLAS_CACHE", str(tmp_path))
    for file in locate("campus")[1].glob("*.csv"):
        file.write_text(file.read_text("utf-8"), "utf-8", newline="\r\n")
    supplied = results(handout / "results" / "03")
    assert str(SHIPPED).encode() not in b"".join(supplied.values())
    with live_kernel(handout) as cell:
        for effort in ("quick", "standard"):
            cell(f"institution, out, effort = 'campus', 'results/03', {effort!r}")
            assert "ERROR" not in "".join(cell(each.source) for each in code_cells(3)[1:])
    assert results(handout / "results" / "03") == supplied
