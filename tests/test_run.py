"""The output folder's promises, on a two-chapter book that runs in seconds."""

import json
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import papermill
import pytest

from courseatlas import SHIPPED, AtlasError, folder
from courseatlas.chapter import held, open_chapter
from courseatlas.publishing.text import csv_text, escape, restore
from courseatlas.results import Run
from courseatlas.run import run

START = """# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"
# %%
from courseatlas.chapter import open_chapter
chapter = open_chapter({}, institution, out, effort)
"""


@pytest.fixture
def college(tmp_path, guilds):
    guilds.assign(student="SECRET" + guilds.student.astype(str)).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "college.yml").write_text("name: College\nenrollments: rows.csv\n")
    yield str(tmp_path / "college.yml")
    held.close()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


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
    files = [file for file in out.rglob("*") if file.is_file()]
    return {
        file.relative_to(out).as_posix(): file.read_bytes()
        for file in files
        if "private" not in file.relative_to(out).parts
    }


def book_of(tmp_path, *cells):
    (tmp_path / "chapters").mkdir(exist_ok=True)
    text = START.format(1) + "".join(f"# %%\n{cell}\n" for cell in (*cells, "chapter.finish()"))
    (tmp_path / "chapters" / "01_one.py").write_text(text)
    return tmp_path / "chapters"


def command(*words):
    return [sys.executable, "-c", "from courseatlas.cli import main; main()", *map(str, words)]


def test_results_pass_through_the_folder(college, out):
    first(college, out, 21)
    second(college, out)
    assert Run(out).summary["results"]["double"]["value"] == 42
    assert Run(out).load(1, "value") == 21
    assert Run(out).load(1, "other") is None


def test_a_missing_or_unfinished_chapter_is_named(college, out):
    with pytest.raises(AtlasError, match="Chapter 01 has not run"):
        second(college, out)
    open_chapter(1, college, out, "quick").save("value", 1)
    with pytest.raises(AtlasError, match="Chapter 01 has not run"):
        second(college, out)


def test_a_damaged_working_file_is_not_trusted(college, out):
    first(college, out)
    (out / "private/work/01_value.pickle").write_bytes(b"half")
    with pytest.raises(AtlasError, match="missing its saved value"):
        second(college, out)


def test_changed_code_makes_a_result_stale(college, out, monkeypatch):
    first(college, out)
    monkeypatch.setattr(folder, "PACKAGE", out)
    with pytest.raises(AtlasError, match="earlier version of the code"):
        second(college, out)


@pytest.mark.parametrize("change", ["rows", "settings", "effort", "result", "nothing"])
def test_a_change_removes_what_was_made_before_it(college, out, tmp_path, change):
    first(college, out)
    second(college, out)
    if change in ("rows", "settings"):
        name, line = ("rows.csv", "new,0,A0\n") if change == "rows" else ("college.yml", "seed: 1\n")
        (tmp_path / name).write_text((tmp_path / name).read_text() + line)
    first(college, out, 2 if change == "result" else 1, "standard" if change == "effort" else "quick")
    assert (
        ("tables/second.csv" in public(out))
        == ("double" in Run(out).summary["results"])
        == (change == "nothing")
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("enrollments: absent.csv", "absent.csv"),
        ("enrollments: rows.csv\nsede: 1", "sede"),
        ("enrollments: {file: rows.csv, columns: {student: EMPLID}}", "EMPLID"),
        ("enrollments: rows.csv\nrules: {min_students: 9999}", "min_students"),
    ],
)
def test_a_refused_run_destroys_nothing(college, out, tmp_path, text, cause):
    first(college, out)
    before = public(out)
    (tmp_path / "college.yml").write_text(f"name: College\n{text}\n")
    for attempt in (first, run):
        with pytest.raises(AtlasError, match=cause):
            attempt(college, out)
    assert public(out) == before


@pytest.mark.parametrize("name", ["tables/first.csv", "summary.json", "vectors.tsv", "book/index.html"])
def test_a_file_that_someone_else_wrote_or_edited_stops_the_run(college, out, name):
    first(college, out)
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text("mine")
    before = public(out)
    with pytest.raises(AtlasError, match="not written by Course Atlas"):
        run(college, out)
    assert public(out) == before


def test_other_files_in_the_folder_are_left_alone(college, out):
    first(college, out)
    (out / "tables/notes.csv").write_text("mine")
    first(college, out, effort="standard")
    assert public(out)["tables/notes.csv"] == b"mine"


def test_absent_input_skips_a_section_or_the_chapter(college, out, tmp_path):
    cells = ["chapter.needs(False, 'Add it.')", "1 / 0", "chapter.resume()", "chapter.record('ran', 1)"]
    cells += [
        "chapter.requires(False, 'Add more.')",
        "chapter.requires(undefined, '')",
        "chapter.resume()",
        "1 / 0",
    ]
    run(college, out, notebooks=book_of(tmp_path, *cells), book=False)
    assert list(Run(out).summary["results"]) == ["ran"]
    assert b"Add it." in public(out)["notebooks/01_one.ipynb"]
    assert str(tmp_path).encode() not in b"".join(public(out).values())


def test_a_failed_notebook_stays_private(college, out, tmp_path):
    chapters = book_of(tmp_path, "chapter.data.enrollments.student.iloc[0]", "1 / 0")
    with pytest.raises(AtlasError, match="Chapter 01 failed with ZeroDivisionError"):
        run(college, out, notebooks=chapters)
    assert "SECRET" in (out / "private/failed/01_one.ipynb").read_text()
    assert b"SECRET" not in b"".join(public(out).values())


def test_an_unknown_papermill_parameter_stops_the_chapter(college, out):
    with pytest.raises(papermill.PapermillExecutionError, match="Unknown parameter 'institutoin'"):
        papermill.execute_notebook(
            SHIPPED / "notebooks/00_overview.ipynb", None, {"institutoin": college, "out": str(out)}
        )
    assert not out.exists()


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_second_run_is_refused_and_a_killed_one_is_not_trusted(college, out, tmp_path):
    chapters = book_of(tmp_path, "chapter.save('value', 1)", "import time; time.sleep(300)")
    words = command("run", college, "--out", out, "--effort", "quick", "--notebooks", chapters)
    with subprocess.Popen(words, start_new_session=True) as process:
        try:
            while process.poll() is None and not (out / "private/work/01_value.pickle").exists():
                time.sleep(0.1)
            for attempt in (run, second):
                with pytest.raises(AtlasError, match="Another run"):
                    attempt(college, out)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    with pytest.raises(AtlasError, match="Chapter 01 has not run"):
        second(college, out)
    with folder.Folder(out).lock("01", wait=30):  # the kernel notices that its parent is gone
        pass
    first(college, out)
    second(college, out)
    assert json.loads(public(out)["summary.json"])["results"]["double"]["value"] == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.yml"], "absent.yml"),
        (["--effort", "fast"], "Unknown effort 'fast'"),
        (["--chapters", "1-3"], "--chapters takes numbers"),
        (["--chapters", "12"], "no chapter 12"),
        (["--chapters", "5"], "Chapter 02 has not run"),
    ],
)
def test_the_command_fails_with_one_line(out, words, cause):
    done = subprocess.run(command("run", *words, "--out", out), capture_output=True, text=True)
    assert done.returncode == 1
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_small_counts_are_hidden(college, out):
    chapter = open_chapter(1, college, out, "quick")
    assert chapter.people(pd.Series([0, 1, 9, 10, 1200])).tolist() == ["0", "<10", "<10", "10", "1,200"]


def test_formulas_and_markup_stay_text():
    cells = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "'=1", "-2.5", "plain"]
    written = csv_text(pd.DataFrame({"=head": cells})).splitlines()
    assert written == ["'=head", *("'" + cell for cell in cells[:6]), "-2.5", "plain"]
    assert [restore(cell) for cell in written[1:]] == cells
    assert not set(escape("<b>*a* [x](javascript:y) `c` $d$ {eval}")) & set("<>*[]`${}:")
