"""Reading large CSV files, beside plain pandas: bench_reading.py [ENROLLMENTS [EVENTS]]

Each reader runs in its own process, for its peak memory. pandas gets at most 5M events, and its time is scaled up.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb
import pandas as pd

from courseatlas.inputs.institution import open_institution

PANDAS_EVENTS = 5_000_000
SELECT = {
    "enrollments": """'S' || i // 20 AS student, 'C ' || hash(i) % 4349 AS course, 2100 + i % 20 // 3 AS term,
        'M' || i // 20 % 100 AS major""",
    # A million events an offering, in time order, in visits of five: 1,000 learners, 200 items, 12 weeks.
    "events": """'run-' || i // 1000000 AS offering, 'L' || i // 1000000 * 1000 + hash(i // 5) % 1000 AS learner,
        'type-' || hash(i // 2) % 5 AS resource, 'item-' || hash(i // 2) % 200 AS item,
        TIMESTAMP '2024-01-01' + to_seconds(i % 1000000 * 7) AS time""",
}


def write(table, rows, folder):
    duckdb.sql(f"SELECT {SELECT[table]} FROM range({rows}) AS t(i)").write_csv(str(folder / "table.csv"))
    (folder / "institution.yml").write_text(f"{table}: table.csv")


def ours(table, folder):
    data = open_institution(str(folder), folder / "cache")
    return len(data.enrollments if table == "enrollments" else data.events(items=True))


def plain(table, folder):
    rows = pd.read_csv(folder / "table.csv", dtype=str, nrows=PANDAS_EVENTS if table == "events" else None)
    if table == "enrollments":
        return len(rows.apply(lambda column: column.str.strip().astype("category")))
    rows["day"] = pd.to_datetime(rows.pop("time")).dt.floor("D")
    return len(rows.groupby(list(rows)).size())


def measured(function, *arguments):
    start = time.process_time()
    rows = function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    return rows, time.process_time() - start, peak


def alone(*call):
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(measured, *call).result()


if __name__ == "__main__":
    sizes = dict(
        zip(SELECT, [*map(int, sys.argv[1:]), *(21_000_000, 100_000_000)[len(sys.argv) - 1 :]], strict=True)
    )
    for table, size in sizes.items():
        with tempfile.TemporaryDirectory() as name:
            alone(write, table, size, folder := Path(name))
            (rows, first, peak), (_, again, _) = alone(ours, table, folder), alone(ours, table, folder)
            _, usual, usual_peak = alone(plain, table, folder)
        usual *= max(1, size / PANDAS_EVENTS) if table == "events" else 1
        print(f"{size:,} {table} to {rows:,} rows")
        print(f"  ours: {first:.1f} CPU s and {peak:.2f} GB; {again:.1f} s when cached")
        print(f"  pandas: {usual:.1f} CPU s and {usual_peak:.2f} GB; {usual / first:.1f} times our time")
