"""A reader at a live kernel, who edits cells and runs them in any order."""

import re
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from chapters import SOURCES, code_cells, live_kernel
from folders import atlas, results, two_chapters
from tolerance import agrees

from courseatlas.results import Run
from courseatlas.run import run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::sphinx.deprecation.RemovedInSphinx11Warning"),
]
OPEN = "from courseatlas.chapter import open_chapter\nchapter = open_chapter({}, '../college.yml', '../out', {!r})"
# In each chapter, numbers of its tiny example that a reader might change.
EDITS = {
    0: {"[40, 80, 0]": "[4, 80, 9]", '"10101010"': '"111"'},
    1: {'("first", 2, "Calculus"': '("first", 3, "Drama"'},
    2: {"paths * 50": "paths * 7", '["Drama", "Poetry B"]': '["Drama", "Poetry B", "Algebra"]'},
    3: {"[0.6, 0, 0.8]": "[0.1, 0.9, 0.2]"},
    4: {"[24, -7]": "[3, 30]"},
    5: {"[7, 5]]": "[1, 1], [9, 9]]"},
    6: {'"A survey of poems",': '"A survey of poems", "Poems on cells",'},
    7: {"[2, 0, 0, 2, 0, 0, 2, 0, 0]": "[0, 1, 1, 2, 0, 0, 2, 0, 5, 1]"},
    8: {'"D": [0, 1]': '"D": [0, 1, 16], "F": [3]'},
    9: {'"Art": 3': '"Art": 30', '"Drama": 7': '"Drama": 1'},
    10: {"Estimate(0.03, 0.01, 0.05)": "Estimate(0.3, -0.1, 0.5)"},
    11: {"[4, 120, 10]": "[9, 12, 10]", '"CE", "DF"': '"CE", "DF", "EA"'},
    13: {'"introduction verse"': '"verse inference"'},
    12: {"[5, 1, 0]": "[0, 0, 3]"},
}


@pytest.fixture
def built(college, out, tmp_path):
    run(college, out, "quick", notebooks=two_chapters(tmp_path))
    return results(out)


@pytest.fixture
def cell(tmp_path, built):
    with live_kernel(tmp_path / "chapters") as cell:
        yield cell


def draft(cell, value):
    cell(OPEN.format(1, "quick"))
    return cell(f"chapter.save('value', {value})\nchapter.finish()")


def loaded(cell, effort="quick"):
    cell(OPEN.format(2, effort))
    return cell("chapter.load(1, 'value')")


def test_a_draft_is_followed_into_later_chapters_and_then_discarded(cell, out, built):
    assert "Kept as a draft" in draft(cell, 5)
    assert re.fullmatch("Using your draft of chapter 01.*To publish.*To discard.*5", loaded(cell))
    assert results(out) == built
    cell("chapter.discard_drafts()")
    assert loaded(cell) == "21"


def test_undoing_an_edit_removes_its_draft(cell):
    draft(cell, 5)
    assert "no draft" in draft(cell, 21)
    assert loaded(cell) == "21"


def test_the_command_in_the_line_publishes_a_draft(cell, out, tmp_path):
    two_chapters(tmp_path, value=5)
    assert "01&#95;small.ipynb has been edited" in loaded(cell)
    words = shlex.split(re.search("`` courseatlas (.*) ``", draft(cell, 5))[1])
    assert atlas(*words, cwd=tmp_path / "chapters").returncode == 0
    assert Run(out).summary["results"]["double"]["value"] == 10
    assert loaded(cell) == "5"


def test_another_effort_other_inputs_or_half_a_chapter_lose_nothing(cell, out, tmp_path, built):
    assert loaded(cell, "standard") == "Using chapter 01's results from `quick` effort.21"
    rows = (tmp_path / "rows.csv").read_text()
    (tmp_path / "rows.csv").write_text(rows + "new,0,A0\n")
    assert re.fullmatch("ERROR AtlasError: Chapter 01 ran with other inputs.*", loaded(cell))
    draft(cell, 5)
    (tmp_path / "rows.csv").write_text(rows)
    assert loaded(cell) == "21"
    assert results(out) == built


def test_an_open_chapter_blocks_no_run(cell, college, out, tmp_path):
    cell(OPEN.format(1, "quick"))
    run(college, out, "quick", notebooks=two_chapters(tmp_path, value=5), book=False)
    assert loaded(cell) == "5"


@pytest.mark.parametrize("gate", ["needs", "requires"])
def test_a_missing_input_is_one_line_and_every_cell_still_runs(cell, gate):
    cell(OPEN.format(1, "quick"))
    assert re.fullmatch(".*lacks its input.* Add a log.", cell(f"chapter.{gate}(False, 'Add a log.')"))
    assert cell("x = 41 + 1\nx") == "42"
    assert re.fullmatch("ERROR NameError: name 'log' is not defined .*Add a log.*", cell("log.head()"))
    cell("chapter.resume()")
    assert "Add a log" not in cell("log.head()")


def read_restlessly(number, folder):
    """What goes wrong if each cell is run twice, then once more from the last up, and then edited."""
    cells, faults = code_cells(number), []
    with live_kernel(folder) as cell:
        shown = []
        for each in cells:
            shown.append(cell(each.source))
            faults += [each.source] * (cell(each.source) != shown[-1])
        for each, before in list(zip(cells, shown, strict=True))[:1:-1]:
            faults += [each.source] * (not agrees(before, cell(each.source)))
        edited = "\0".join(each.source for each in cells)
        for old, new in EDITS[number].items():
            assert old in edited
            edited = edited.replace(old, new)
        shown += map(cell, edited.split("\0"))
    return faults + [text for text in shown if "ERROR" in text]


def test_every_cell_can_be_rerun_and_every_tiny_example_edited(campus_book, tmp_path):
    def read(number):
        folder = tmp_path / str(number)
        shutil.copytree(campus_book, folder / "atlas-out" / "campus")
        faults = read_restlessly(number, folder)
        assert results(folder / "atlas-out" / "campus") == results(campus_book)
        return faults

    with ThreadPoolExecutor(2) as pool:
        assert dict(zip(SOURCES, pool.map(read, SOURCES), strict=True)) == {number: [] for number in SOURCES}
