"""`run`, papermill and `bind`, on books of two small chapters."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import nullcontext
from functools import partial

import papermill
import psutil
import pytest
from folders import atlas, command, public, results, second, two_chapters, write_chapter

from courseatlas import SHIPPED, AtlasError
from courseatlas.results import Run
from courseatlas.run import bind, run
from courseatlas.sources import find_chapters

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::sphinx.deprecation.RemovedInSphinx11Warning"),
]


@pytest.fixture
def chapters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return two_chapters(tmp_path)


@pytest.fixture
def built(college, out, chapters):
    run(college, out, "quick", notebooks=chapters)
    return results(out)


def mill(notebook, executed, college, out):
    parameters = {"institution": college, "out": str(out), "effort": "quick"}
    papermill.execute_notebook(notebook, executed, parameters, progress_bar=False)


def test_absent_input_skips_a_section_or_the_chapter(college, out, tmp_path):
    cells = ["chapter.needs(False, 'Add it.')", "1 / 0", "chapter.resume()", "chapter.record('ran', 1)"]
    cells += [
        "chapter.requires(False, 'Add more.')",
        "chapter.requires(undefined, '')",
        "chapter.resume()",
        "1 / 0",
    ]
    run(college, out, notebooks=write_chapter(tmp_path, 1, *cells), book=False)
    assert list(Run(out).summary["results"]) == ["ran"]
    assert b"Add it." in public(out)["notebooks/01_small.ipynb"]
    assert str(tmp_path).encode() not in b"".join(public(out).values())


def test_a_run_that_fails_late_changes_nothing_and_its_notebook_stays_private(college, out, tmp_path, built):
    two_chapters(tmp_path, value=5)
    chapters = write_chapter(tmp_path, 2, "chapter.data.enrollments.student.iloc[0]", "1 / 0")
    with pytest.raises(AtlasError, match="Chapter 02 failed with ZeroDivisionError"):
        run(college, out, "standard", notebooks=chapters)
    assert results(out) == built
    assert "SECRET" in (out / "private/failed/02_small.ipynb").read_text()


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("open('rows.csv', 'a').write('a broken row')", "rows.csv was edited during the run"),
        ("raise OSError(28, 'No space left on device')", "The disk is full"),
        ("import os; os.kill(os.getpid(), 9)", "Chapter 01 was killed"),
    ],
)
def test_trouble_during_a_run_gets_one_line(college, out, tmp_path, built, cell, cause):
    with pytest.raises(AtlasError, match=f"^{cause}[^\n]*$"):
        run(college, out, "quick", notebooks=write_chapter(tmp_path, 1, cell))
    assert results(out) == built


def test_the_book_stays_until_a_new_one_replaces_it(college, out, tmp_path, built):
    book = public(out / "book")
    run(college, out, "quick", [1], two_chapters(tmp_path, value=5), book=False)
    assert public(out / "book") == book and "extra.html" in book
    assert "notebooks/02_small.ipynb" not in public(out)
    bind(college, out)
    assert {"extra.html", "02_small.html"}.isdisjoint(public(out / "book"))


def test_editing_a_chapters_code_makes_its_results_stale(college, out, tmp_path, chapters, built):
    two_chapters(tmp_path, value=5)
    for attempt in (
        lambda: run(college, out, "quick", [2], chapters),
        lambda: second(college, out),
        lambda: bind(college, out),
    ):
        with pytest.raises(AtlasError, match="01_small.ipynb has been edited"):
            attempt()
    assert results(out) == built and Run(out).load(1, "value") == 21
    write_chapter(tmp_path, 1, "# The edit undone, with a new comment.\nchapter.save('value', 21)")
    second(college, out)


def test_an_edited_copy_of_a_chapter_is_not_passed_over(college, out, tmp_path, built):
    (tmp_path / "mine").mkdir()
    with pytest.raises(AtlasError, match="Chapter 01's results are stale"):
        run(college, out, "quick", [2], two_chapters(tmp_path / "mine", value=5))


def test_papermill_notices_an_edit_too(college, out, tmp_path, chapters):
    mill(chapters / "01_small.ipynb", "01_small.ipynb", college, out)
    two_chapters(tmp_path, value=5)
    with pytest.raises(papermill.PapermillExecutionError, match="01_small.ipynb has been edited"):
        mill(chapters / "02_small.ipynb", None, college, out)


@pytest.mark.parametrize("name", ["{}.ipynb", "out/notebooks/{}_small.ipynb"])
def test_papermill_and_bind_give_the_book(college, out, tmp_path, chapters, name):
    (out / "notebooks").mkdir(parents=True)
    for _ in range(2):
        for source in sorted(chapters.iterdir()):
            mill(source, name.format(source.name[:2]), college, out)
        assert bind(college, out) == out / "book" / "index.html"
    assert {"01_small.html", "02_small.html", "extra.html"} <= set(public(out / "book"))
    assert str(tmp_path).encode() not in b"".join(public(out).values())


def test_binding_after_some_chapters_includes_every_current_one(college, out, chapters):
    mill(chapters / "01_small.ipynb", None, college, out)
    with pytest.raises(AtlasError, match="papermill wrote for chapter 01 is not in this folder"):
        bind(college, out)
    run(college, out, "quick", [2], chapters)
    run(college, out, "quick", [1], chapters)
    assert {"01_small.html", "02_small.html"} <= set(public(out / "book"))


def test_run_uses_its_own_python(college, out, tmp_path, chapters, monkeypatch):
    (tmp_path / "kernels/python3").mkdir(parents=True)
    (tmp_path / "kernels/python3/kernel.json").write_text(
        json.dumps({"argv": ["false"], "display_name": "Other"})
    )
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    run(college, out, "quick", [1], chapters, book=False)
    assert Run(out).load(1, "value") == 21


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"institutoin": "x"}, "Unknown parameter 'institutoin'"), ({"out": 2024.10}, "must be text")],
)
def test_a_bad_papermill_parameter_stops_the_chapter(tmp_path, parameters, message):
    with pytest.raises(papermill.PapermillExecutionError, match=message):
        papermill.execute_notebook(SHIPPED / "notebooks/00_overview.ipynb", None, parameters, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_second_run_is_refused_and_a_killed_one_changes_nothing(college, out, tmp_path, built):
    slow = shutil.copytree(tmp_path / "chapters", tmp_path / "slow" / "chapters").parent
    two_chapters(slow, value=5)
    chapters = write_chapter(slow, 2, "open('started', 'w').close()", "import time; time.sleep(300)")
    words = command("run", college, "--out", out, "--effort", "quick", "--notebooks", chapters)
    with subprocess.Popen(words, start_new_session=True) as process:
        try:
            while process.poll() is None and not (tmp_path / "started").exists():
                time.sleep(0.1)
            for attempt in (run, second):
                with pytest.raises(AtlasError, match="Another run"):
                    attempt(college, out)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert results(out) == built
    second(college, out)
    assert Run(out).summary["results"]["double"]["value"] == 42


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_behind(college, out, tmp_path, ending):
    chapters = write_chapter(tmp_path, 1, "open('started', 'w').close()", "import time; time.sleep(100)")
    words = command("run", college, "--out", out, "--notebooks", chapters)
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job would ignore it
    with subprocess.Popen(words, cwd=tmp_path, preexec_fn=listen) as process:
        while process.poll() is None and not (tmp_path / "started").exists():
            time.sleep(0.1)
        helpers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(ending)
        process.wait(60)
    _, left = psutil.wait_procs(helpers, timeout=20)
    assert helpers and [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize("forked", [True, False])
def test_each_chapter_starts_afresh(college, out, tmp_path, monkeypatch, forked):
    if not forked:
        monkeypatch.setattr("courseatlas.execution.fork_server", lambda environment: nullcontext())
    seen = "import pandas, subprocess; chapter.record('seen {}', hasattr(pandas, 'mark')); pandas.mark = 1"
    child = "chapter.record('status', subprocess.run('exit 3', shell=True).returncode)"
    write_chapter(tmp_path, 1, seen.format(1))
    run(college, out, notebooks=write_chapter(tmp_path, 2, seen.format(2), child), book=False)
    found = {name: result["value"] for name, result in Run(out).summary["results"].items()}
    assert found == {"seen 1": 0, "seen 2": 0, "status": 3}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "absent.yml"], "absent.yml"),
        (["run", "--effort", "fast"], "Unknown effort 'fast'"),
        (["run", "--chapters", "1-3"], "--chapters takes numbers"),
        (["run", "--chapters", "99"], "no chapter 99"),
        (["run", "--chapters", "5"], "Chapter 01 has not run"),
        (["bind", "campus"], "No chapter has run"),
    ],
)
def test_the_command_fails_with_one_line(out, words, cause):
    done = atlas(*words, "--out", out)
    assert done.returncode == 1
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_redirected_output_is_utf8_whatever_the_code_page(college, tmp_path):
    (tmp_path / "college.yml").write_text("name: 清华 Łódź\nenrollments: rows.csv\n", encoding="utf-8")
    assert "清华 Łódź" in atlas("check", college, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout


def test_an_unchanged_book_is_not_made_again_and_a_changed_one_is(college, out, chapters, monkeypatch, capfd):
    monkeypatch.setattr("courseatlas.run.find_chapters", lambda folder: find_chapters(chapters))

    def ran(**options):
        capfd.readouterr()
        assert run(college, out, "quick", **options).is_file()
        return "02_small" in capfd.readouterr().err

    assert [ran(), ran(), ran(again=True)] == [True, False, True]
    (out / "book" / "extra.html").unlink()
    assert [ran(), ran()] == [True, False]
    notebook = chapters / "01_small.ipynb"
    notebook.write_text(notebook.read_text().replace("Chapter 1", "Prose alone"))
    assert ran()


def test_a_chapter_without_its_tables_is_neither_run_nor_bound(college, out, chapters):
    write_chapter(chapters.parent, 7, "raise ValueError", "chapter.requires()")
    write_chapter(chapters.parent, 9, "chapter.requires(False, 'It needs luck.')")
    page = run(college, out, "quick", notebooks=chapters).read_text("utf-8")
    assert sorted(file.name[:2] for file in out.glob("book/[0-9]*.html")) == ["01", "02"]
    assert "It needs an events table" in page and "It needs luck" in page
