"""A first `courseatlas check` of a large file, beside a pandas script that reads it: bench_reading.py KIND ROWS ...

KIND is events, moodle, openedx or enrollments. Each side is a whole process, imports included, and the best of
three (of one, past 10M rows). pandas gets at most 10M events, and its time is scaled up. `week` adds a download
that repeats the last of ten weekly files.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PANDAS_EVENTS = 10_000_000
# A million events an offering, in time order, in visits of five: 1,000 learners, 200 items, 12 weeks.
EVENTS = """SELECT 'run-' || i // 1000000 AS offering, 'L' || i // 1000000 * 1000 + hash(i // 5) % 1000 AS learner,
    'type-' || hash(i // 2) % 5 AS resource, 'item-' || hash(i // 2) % 200 AS item,
    TIMESTAMP '2024-01-01' + to_seconds(i % 1000000 * 7) AS time FROM range({rows}) AS t(i)"""
SELECT = {
    "enrollments": """SELECT 'S' || i // 20 AS student, 'C ' || hash(i) % 4349 AS course, 2100 + i % 20 // 3 AS term,
        'M' || i // 20 % 100 AS major FROM range({rows}) AS t(i)""",
    "events": EVENTS,
    "moodle": f"""SELECT strftime(time, '%d/%m/%y, %H:%M:%S') AS Time, 'Name ' || learner AS "User full name",
        '-' AS "Affected user", item AS "Event context", resource AS Component, 'Viewed' AS "Event name",
        'The user with id ''' || learner[2:] || ''' viewed the activity with course module id ''5''.' AS Description,
        'web' AS Origin, '192.0.2.1' AS "IP address" FROM ({EVENTS})""",
    "openedx": f"""SELECT 'play_video' AS name, learner AS username,
        strftime(time, '%Y-%m-%dT%H:%M:%S.%f+00:00') AS time,
        struct_pack(course_id := offering, user_id := learner[2:]::INT) AS context, struct_pack(id := item) AS event
        FROM ({EVENTS})""",
}
SETTINGS = {
    "moodle": "events: {file: table, format: moodle, constants: {offering: run}}",
    "openedx": "events: {file: table, format: openedx}",
}
COUNT = "rows['day'] = pd.to_datetime(rows.pop('time'), format=layout).dt.floor('D'); rows.groupby(list(rows)).size()"
PANDAS = {
    "enrollments": "pd.read_csv('table', dtype=str).apply(lambda column: column.str.strip().astype('category'))",
    "events": f"rows, layout = pd.read_csv('table', dtype=str, nrows={PANDAS_EVENTS}), None; {COUNT}",
    "moodle": f"""log, layout = pd.read_csv('table', dtype=str, nrows={PANDAS_EVENTS}), '%d/%m/%y, %H:%M:%S'
rows = log[['Time', 'Component', 'Event context']].rename(columns=str.lower)
rows['learner'] = log.Description.str.extract(r"^The user with id '(\\d+)'")[0]; {COUNT}""",
    "openedx": f"""log, layout = pd.read_json('table', lines=True, nrows={PANDAS_EVENTS}), None
rows = log[['name', 'time']].assign(offering=log.context.str['course_id'], learner=log.context.str['user_id'])
rows['item'] = log.event.str['id']; {COUNT}""",
}
CHECK = "import sys; sys.argv[1:] = ['check', 'institution.yml']; from courseatlas.cli import main; main()"


def measured(code, folder, cache="cache"):
    """CPU seconds, and GB at the peak."""
    variables = os.environ | {"COURSEATLAS_CACHE": str(folder / cache)}
    process = subprocess.Popen(
        [sys.executable, "-c", code], cwd=folder, env=variables, stdout=subprocess.DEVNULL
    )
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(status)
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def write(query, path, form="CSV"):
    subprocess.run(
        [
            sys.executable,
            "-c",
            "import duckdb, sys; duckdb.sql(sys.argv[1])",
            f"COPY ({query}) TO '{path}' (FORMAT {form})",
        ],
        check=True,
        stdout=subprocess.DEVNULL,
    )


def first_read(kind, rows, folder):
    write(SELECT[kind].format(rows=rows), folder / "table", "JSON" if kind == "openedx" else "CSV")
    (folder / "institution.yml").write_text(SETTINGS.get(kind, f"{kind}: table"))
    tries = range(3 if rows <= PANDAS_EVENTS else 1)
    ours, peak = min(measured(CHECK, folder, f"cache{n}") for n in tries)
    usual, usual_peak = min(measured(f"import pandas as pd\n{PANDAS[kind]}", folder) for _ in tries)
    usual *= 1 if kind == "enrollments" else max(1, rows / PANDAS_EVENTS)
    print(
        f"{rows:,} {kind}: {ours:.1f} CPU s and {peak:.1f} GB, then {measured(CHECK, folder, 'cache0')[0]:.1f} s"
    )
    print(
        f"  pandas: {usual:.1f} CPU s and {usual_peak:.1f} GB, {usual / ours:.1f} times our time", flush=True
    )


def next_week(rows, folder):
    (folder / "institution.yml").write_text("events: week*")
    for week in range(11):
        if week == 10:
            print(f"ten weekly files of {rows:,} events in 12 weeks: {measured(CHECK, folder)[0]:.1f} CPU s")
        weeks = f"BETWEEN {week - (week == 10)} AND {week}"
        write(
            f"FROM ({EVENTS.format(rows=rows)}) WHERE (time::DATE - DATE '2024-01-01') // 7 {weeks}",
            folder / f"week{week}",
        )
    print(f"  one more, which repeats the tenth: {measured(CHECK, folder)[0]:.1f} CPU s")


if __name__ == "__main__":
    for kind, rows in zip(sys.argv[1::2], map(int, sys.argv[2::2]), strict=True):
        with tempfile.TemporaryDirectory() as name:
            next_week(rows, Path(name)) if kind == "week" else first_read(kind, rows, Path(name))
