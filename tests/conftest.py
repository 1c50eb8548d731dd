import os

import numpy as np
import pandas as pd
import pytest
from chapters import SOURCES, Nbval

from courseatlas.execution import QUIET_THREADS
from courseatlas.run import run

os.environ.update(QUIET_THREADS)


def pytest_collection_modifyitems(items):
    """The quick tier runs the campus once, under nbval. A test that needs it built as well is slow."""
    for item in items:
        if {"campus_book", "browser"} & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def campus_nbval(tmp_path_factory):
    """The stored notebooks, executed by nbval from an empty folder."""
    nbval = Nbval(tmp_path_factory.mktemp("nbval"))
    nbval.run_all(list(SOURCES))
    return nbval


@pytest.fixture(scope="session")
def campus_run(campus_nbval):
    """The results of the example campus."""
    return campus_nbval.out


@pytest.fixture(scope="session")
def campus_book(tmp_path_factory):
    """The folder that `courseatlas run` leaves, with the book."""
    out = tmp_path_factory.mktemp("campus")
    run("campus", out)
    return out


@pytest.fixture(scope="session")
def guilds():
    """Enrollments with planted structure: each student takes courses of one of four guilds, and one other."""
    rng = np.random.default_rng(0)
    rows = [
        (student, place // 2, f"{'ABCD'[course // 10]}{course % 10}")
        for student in range(600)
        for place, course in enumerate([*(student % 4 * 10 + rng.permutation(10)[:5]), rng.integers(40)])
    ]
    return pd.DataFrame(rows, columns=["student", "term", "course"]).astype({"course": "category"})


@pytest.fixture
def college(tmp_path, guilds):
    """A settings file."""
    guilds.assign(student="SECRET" + guilds.student.astype(str)).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "college.yml").write_text("name: College\nenrollments: rows.csv\n")
    return str(tmp_path / "college.yml")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
