"""The output folder's promises, with chapters run as a batch in this process."""

import errno
import json
import os
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from folders import first, public, results, second

from courseatlas import AtlasError, outputs, uses
from courseatlas.chapter import open_chapter
from courseatlas.courses.space import Space
from courseatlas.edition import default_out
from courseatlas.inputs import parsing
from courseatlas.publishing.text import csv_text, escape, restore
from courseatlas.results import Run
from courseatlas.run import run


def append(path, line):
    path.write_text(path.read_text() + line)


@pytest.fixture
def built(college, out):
    first(college, out, 21)
    second(college, out)
    return results(out)


def test_results_pass_through_the_folder(out, built):
    assert Run(out).summary["results"]["double"]["value"] == 42
    assert Run(out).load(1, "value") == 21
    assert Run(out).load(1, "other") is None


def test_values_come_back_as_they_were_and_no_file_is_a_pickle(college, out):
    table = pd.DataFrame({"term": [2, 1], "course": pd.Categorical(["B", "A"], ["B", "A", "C"])}, ["x", "y"])
    space = Space(pd.Index(["007", "数学 1"], name="course"), np.eye(2, dtype=np.float32))
    values = {
        "table": table,
        "series": table.term,
        "space": space,
        "array": np.arange(3),
        "v1.2": {"n": np.int64(3)},
    }
    chapter = open_chapter(1, college, out, "quick")
    for name, value in values.items():
        chapter.save(name, "an earlier run of the cell")
        chapter.save(name, value)
    with pytest.raises(AtlasError, match="Cannot save 'model'"):
        chapter.save("model", object())
    chapter.finish()
    load = open_chapter(2, college, out, "quick").load
    pd.testing.assert_frame_equal(load(1, "table"), table)
    pd.testing.assert_series_equal(load(1, "series"), table.term)
    pd.testing.assert_index_equal(load(1, "space").courses, space.courses)
    assert load(1, "space").vectors.dtype == np.float32
    assert load(1, "array").tolist() == [0, 1, 2] and load(1, "v1.2") == {"n": 3}
    saved = public(out / "private/built/01/saved")
    assert len(saved) == len(values) and not any(content.startswith(b"\x80") for content in saved.values())


def test_an_unknown_name_is_an_error(college, out, built):
    with pytest.raises(AtlasError, match="Chapter 01 saved no 'valeu'. It saved: value"):
        open_chapter(2, college, out, "quick").load(1, "valeu")


def test_a_missing_or_unfinished_chapter_is_named(college, out):
    open_chapter(1, college, out, "quick").save("value", 1)
    with pytest.raises(AtlasError, match="Chapter 01 has not run"):
        second(college, out)


def test_a_damaged_working_file_is_not_trusted(college, out, built):
    (out / "private/built/01/saved/value.json").write_text("2")
    with pytest.raises(AtlasError, match="missing or damaged"):
        second(college, out)


@pytest.mark.parametrize("change", ["rows", "settings", "effort", "result", "nothing"])
def test_what_a_change_outdates_goes_only_at_the_finish(college, out, tmp_path, built, change):
    if change in ("rows", "settings"):
        append(*((tmp_path / "rows.csv", "new,0,A0\n") if change == "rows" else (Path(college), "seed: 1\n")))
    chapter = open_chapter(1, college, out, "standard" if change == "effort" else "quick")
    chapter.save("value", 2 if change == "result" else 21)
    chapter.export("first", pd.DataFrame({"another table": [0]}))
    assert results(out) == built
    chapter.finish()
    assert ("tables/second.csv" in public(out)) == (change == "nothing")
    assert ("double" in Run(out).summary["results"]) == (change == "nothing")


def test_a_later_chapter_on_changed_inputs_stops_and_deletes_nothing(college, out, tmp_path, built):
    append(tmp_path / "rows.csv", "new,0,A0\n")
    with pytest.raises(AtlasError, match="Chapter 01 ran with other inputs"):
        second(college, out)
    with pytest.raises(AtlasError, match="Chapter 01 ran with other inputs"):
        open_chapter(10, college, out, "quick").recorded()
    assert results(out) == built


def test_a_chapter_whose_upstream_changed_meanwhile_is_not_kept(college, out, built):
    chapter = open_chapter(2, college, out, "quick")
    chapter.record("double", 2 * chapter.load(1, "value"))
    first(college, out, 5)
    with pytest.raises(AtlasError, match="before chapter 01's results changed"):
        chapter.finish()
    assert Run(out).summary["results"] == {}


def test_a_reworded_finding_is_published_once(college, out):
    chapter = open_chapter(1, college, out, "quick")
    for wording in ("There are {n}.", "We found {n}."):
        chapter.finding(wording, key="size", n=3)
    chapter.finding("Another.")
    chapter.finish()
    assert [finding["text"] for finding in Run(out).summary["findings"]] == ["We found 3.", "Another."]


@pytest.mark.parametrize("name", ["rows.csv", "college.yml"])
@pytest.mark.parametrize("how", [lambda path: append(path, "# more\n"), Path.unlink])
def test_an_input_edited_during_a_chapter_is_named(college, out, tmp_path, built, name, how):
    chapter = open_chapter(1, college, out, "quick")
    how(tmp_path / name)
    with pytest.raises(AtlasError, match=f"^{name} was edited during the run"):
        chapter.finish()
    assert results(out) == built


@pytest.mark.parametrize("writes", range(4))
def test_a_full_disk_is_named_and_changes_nothing(college, out, built, monkeypatch, writes):
    left = iter(range(writes))

    def write_files(folder, files, write=outputs.write_files):
        write(folder, dict(list(files.items())[:1]))
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(folder, files)

    with monkeypatch.context() as patch, pytest.raises(AtlasError, match="^The disk is full[^\n]*$"):
        patch.setattr(outputs, "write_files", write_files)
        first(college, out, 5)
    assert results(out) == built
    first(college, out, 5)
    assert Run(out).load(1, "value") == 5


def test_a_disk_that_fills_while_parsing_does_not_blame_the_file(college, out, monkeypatch):
    def writer(*arguments, **options):
        raise OSError("Error writing bytes to file. Detail: [errno 28] No space left on device")

    monkeypatch.setattr(parsing.pq, "ParquetWriter", writer)
    with pytest.raises(AtlasError, match="^The disk is full"):
        first(college, out)


@pytest.mark.parametrize("moves", range(1, 7))
def test_a_kill_while_publishing_leaves_a_folder_that_takes_the_next_run(
    college, out, built, monkeypatch, moves
):
    left = iter(range(moves))

    def move(source, target, move=outputs.move):
        if next(left, None) is None and target.parent.name != "pending":
            raise KeyboardInterrupt
        move(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outputs, "move", move)
        first(college, out, 5)
        raise KeyboardInterrupt
    first(college, out, 6)
    assert set(public(out)) == {"summary.json", "tables/first.csv"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("enrollments: absent.csv", "absent.csv"),
        ("enrollments: rows.csv\nsede: 1", "sede"),
        ("enrollments: {file: rows.csv, columns: {student: EMPLID}}", "EMPLID"),
        ("enrollments: rows.csv\nrules: {min_students: 9999}", "min_students"),
    ],
)
def test_a_refused_run_destroys_nothing(college, out, built, text, cause):
    Path(college).write_text(f"name: College\n{text}\n")
    with pytest.raises(AtlasError, match=cause):
        run(college, out)
    assert results(out) == built


@pytest.mark.parametrize("name", ["tables/first.csv", "summary.json", "vectors.tsv", "book/index.html"])
def test_a_file_that_someone_else_wrote_or_edited_stops_the_run(college, out, built, name):
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text("mine")
    before = results(out)
    with pytest.raises(AtlasError, match="not written by Course Atlas"):
        run(college, out)
    assert results(out) == before


def test_other_files_and_edited_ones_are_never_deleted(college, out, built):
    for name in ("notes.csv", "second.csv"):
        (out / "tables" / name).write_text("mine")
    first(college, out, effort="standard")
    assert public(out)["tables/notes.csv"] == public(out)["tables/second.csv"] == b"mine"


def test_rows_of_a_replaced_input_leave_the_cache(college, out, tmp_path, monkeypatch):
    monkeypatch.setenv("COURSEATLAS_CACHE", str(tmp_path / "cache"))

    def cached():
        return pd.concat(map(pd.read_parquet, tmp_path.rglob("enrollments-*/*.parquet"))).student

    first(college, out)
    assert "SECRET7" in set(cached())
    (tmp_path / "rows.csv").write_text((tmp_path / "rows.csv").read_text().replace("SECRET7,", "NEW,"))
    first(college, out)
    assert "SECRET7" not in set(cached())


def test_line_ends_do_not_change_an_input(college, out, tmp_path):
    first(college, out, 21)
    for name in ("rows.csv", "college.yml"):
        (tmp_path / name).write_text((tmp_path / name).read_text(), newline="\r\n")
    second(college, out)
    assert Run(out).summary["results"]["double"]["value"] == 42


def test_no_two_institutions_share_a_default_folder(tmp_path, monkeypatch):
    names = ["north/institution.yml", "south/institution.yml", "a/north/institution.yml", "institution.yml"]
    names += ["north.yml", "north.yaml", "campus.yml"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    folders = {name: default_out(name) for name in [*names, "campus"]}
    assert len(set(folders.values())) == len(folders)
    assert {folder.parent for folder in folders.values()} == {tmp_path / "atlas-out"}
    assert [folders[name].name for name in ("institution.yml", "north.yml", "campus")] == [
        "institution",
        "north",
        "campus",
    ]
    assert default_out("north") == folders["north/institution.yml"]
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    assert default_out("../south/institution.yml") == folders["south/institution.yml"]


@pytest.mark.parametrize("value", [2024.1, 7, None, True])
def test_an_output_folder_that_is_not_text_is_refused(college, tmp_path, monkeypatch, value):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AtlasError, match="out must be text"):
        open_chapter(1, college, value, "quick")
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


@pytest.fixture
def released(tmp_path):
    """Simulated inputs, and the folder that 96b39f7 made from them, less its largest pages and figures."""
    with tarfile.open(Path(__file__).with_name("fixtures") / "format1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "out"


def every_use(folder):
    finished, known = Run(folder), folder.with_name("known.csv")
    pd.DataFrame(dict.fromkeys(["course_a", "course_b"], finished.courses.index[::2])).to_csv(
        known, index=False
    )
    assert finished.summary["name"] == "Small College"
    assert finished.space.nearest("ART 1", k=3).index.str.startswith("ART").all()
    assert finished.load(2, "space").courses.equals(finished.space.courses)
    assert uses.recommender(folder).next_courses([["BIO 1", "BIO 2"]], k=1)[0].startswith("BIO")
    assert list(uses.overlaps(folder).columns[:3]) == ["course_a", "title_a", "department_a"]
    assert uses.course_load(folder).enrollments.min() >= 10
    assert "Who takes its courses" in uses.brief(folder, "Economics")
    assert len(uses.articulate(folder, folder, known, k=1)) == 12


def test_a_folder_of_format_1_opens(released):
    before = public(released) | public(released / "private")
    every_use(released)
    assert Run(released).summary["format"] == 1
    assert (public(released) | public(released / "private")).items() >= before.items()


def test_its_book_stays_until_a_new_one_is_bound(released):
    book = public(released / "book")
    first(str(released.with_name("college.yml")), released)
    assert public(released / "book") == book and "briefs/index.html" in book
    assert not (released / "vectors.tsv").exists() and not list(released.rglob("*.pickle"))


@pytest.mark.slow
def test_a_folder_of_format_1_takes_a_new_run(released):
    assert run(str(released.with_name("college.yml")), released, "quick").is_file()
    every_use(released)
    assert Run(released).summary["format"] == outputs.FORMAT


def test_a_folder_of_a_later_format_is_refused(out, built):
    (out / "summary.json").write_text(json.dumps({"format": outputs.FORMAT + 1}))
    with pytest.raises(AtlasError, match="later release"):
        Run(out)


def test_small_counts_are_hidden(college, out):
    chapter = open_chapter(1, college, out, "quick")
    assert chapter.people(pd.Series([0, 1, 9, 10, 1200])).tolist() == ["0", "<10", "<10", "10", "1,200"]


def test_formulas_and_markup_stay_text():
    cells = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "'=1", "-2.5", "plain"]
    written = csv_text(pd.DataFrame({"=head": cells})).splitlines()
    assert written == ["'=head", *("'" + cell for cell in cells[:6]), "-2.5", "plain"]
    assert [restore(cell) for cell in written[1:]] == cells
    assert not set(escape("<b>*a* [x](javascript:y) `c` $d$ {eval}")) & set("<>*[]`${}:")


@pytest.mark.skipif(os.name != "posix", reason="reads permission bits")
def test_private_is_the_owners_alone_and_the_rest_can_be_shared(college, out):
    (out / "private").mkdir(parents=True, mode=0o755)
    first(college, out)
    assert not any(path.stat().st_mode & 0o077 for path in [out / "private", *out.glob("private/**/*")])
    assert (out / "tables/first.csv").stat().st_mode == Path(college).stat().st_mode
