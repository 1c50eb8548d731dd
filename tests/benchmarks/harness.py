"""What the benchmarks share: their inputs, a stopwatch and a memory gauge."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from large_campus import write_large_campus

from courseatlas.courses.sequences import numbered
from courseatlas.courses.validation import validation_sets
from courseatlas.inputs.cleaning import clean, failures
from courseatlas.inputs.institution import open_institution

sys.path.append(str(Path(__file__).parents[1]))
from chapters import lift  # noqa: E402, F401

WORK = Path(__file__).parents[2] / "atlas-out" / "benchmarks"


def institution(name, **size):
    """`large` is a simulated campus, by default of the paper's size. Any other name is itself."""
    if name != "large":
        return name
    folder = WORK / "-".join(["large", *map(str, size.values())])
    settings = folder / "institution.yml"
    return str(settings if settings.exists() else write_large_campus(folder, **size))


def cleaned(rows, data):
    kept = clean(rows, data.catalog, data.settings.rules)[0]
    return numbered(kept.assign(failed=failures(kept, data.settings.failing)))


def load(name):
    """Cleaned enrollments and validation sets, read from the files with nothing cached."""
    with tempfile.TemporaryDirectory() as cache:
        data = open_institution(name, Path(cache))
        enrollments = cleaned(data.enrollments, data)
        courses, relations = enrollments.course.cat.categories, data.relations
    kept = relations.course_a.isin(courses) & relations.course_b.isin(courses)
    return enrollments, validation_sets(relations[kept], seed=0)


def timed(function, *args, **kwargs):
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return result, time.perf_counter() - start


def gauged(*words):
    """Run Python. Return the seconds it took, and the most memory that it and its children held, in GB."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([sys.executable, *map(str, words)]) as process:
        parent = psutil.Process(process.pid)
        while process.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in [parent, *parent.children(recursive=True)]))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.1)
    if process.returncode:
        sys.exit(process.returncode)
    return time.perf_counter() - start, peak / 1e9


def run_book(name, out, *options):
    return gauged("-c", "from courseatlas.cli import main; main()", "run", name, "--out", out, *options)
