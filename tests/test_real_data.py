"""The book on the public data sets, when a copy of them is at hand."""

import os

import pytest

from courseatlas.replications import SOURCES, read_replications, result_rows
from courseatlas.results import Run
from courseatlas.run import run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif("COURSEATLAS_MIRROR" not in os.environ, reason="needs the public data"),
]
SUPPORTED = {
    "nottingham": {1, 2, 4, 5, 9, 13},
    "xuetangx": {1, 2, 4, 5, 6, 9, 13},
    "helsinki": {1, 2, 5, 9, 11, 13},
    "oulad": {7, 8, 12},
}


def stored(source):
    return read_replications().set_index(["data", "measure"]).sort_index().loc[SOURCES[source]]


@pytest.mark.parametrize("source", SOURCES)
def test_a_quick_run_ends_in_a_book(source, tmp_path):
    assert run(source, tmp_path, "quick").is_file()
    summary = Run(tmp_path).summary
    assert {item["chapter"] for item in [*summary["findings"], *summary["results"].values()]} == SUPPORTED[
        source
    ]
    assert not [file.name for file in tmp_path.glob("notebooks/*") if "Glyph" in file.read_text("utf-8")]
    assert not [file.name for file in tmp_path.glob("book/*.html") if "is skipped" in file.read_text("utf-8")]
    stamps = ["inputs", "settings"]
    assert stored(source)[stamps].iloc[0].equals(result_rows(summary)[stamps].iloc[0].rename(None)), (
        "run `make replications`"
    )


@pytest.mark.parametrize(("source", "chapters"), [("helsinki", [1, 2, 5, 9, 11]), ("oulad", [7])])
def test_the_replications_table_can_be_reproduced(source, chapters, tmp_path):
    run(source, tmp_path, "thorough", chapters=chapters, book=False)
    fresh = result_rows(Run(tmp_path).summary).set_index("measure").value
    assert len(fresh) >= 5
    assert fresh.to_dict() == pytest.approx(stored(source).value[fresh.index].to_dict(), abs=0.02)
