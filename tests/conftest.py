import os

import numpy as np
import pandas as pd
import pytest

from courseatlas.run import QUIET_THREADS, run

os.environ.update(QUIET_THREADS)


@pytest.fixture(scope="session")
def campus_run(tmp_path_factory):
    """The folder of a finished run of the example campus."""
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
