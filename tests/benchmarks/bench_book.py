"""The whole book at `standard`, into an empty folder, with no input parsed beforehand.

python tests/benchmarks/bench_book.py campus xuetangx oulad wide    this checkout, and a rerun with no change
python tests/benchmarks/bench_book.py 96b39f7 campus ...            and before each, that commit on the same files
"""

import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from harness import WORK, gauged, institution, run_book

COMMAND = "-c", "from courseatlas.cli import main; main()"


def measure(label, settings, out):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = cpu()
    seconds, memory = run_book(settings, out)
    print(f"{label}: {seconds:.0f} s, {cpu() - before:.0f} CPU s, {memory:.1f} GB", flush=True)


def from_nothing(label, settings, out):
    shutil.rmtree(out, ignore_errors=True)
    gauged(*COMMAND, "check", settings)  # this makes an example's files, which is no part of a run
    shutil.rmtree(Path(os.environ["COURSEATLAS_CACHE"], "inputs"), ignore_errors=True)
    measure(label, settings, out)


def checkout(commit):
    (folder := WORK / commit).mkdir(parents=True, exist_ok=True)
    archive = subprocess.run(
        ["git", "archive", commit], cwd=Path(__file__).parents[2], capture_output=True, check=True
    )
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return {"PYTHONPATH": str(folder / "lib"), "COURSEATLAS_CACHE": str(folder / "cache")}


if __name__ == "__main__":
    os.environ["COURSEATLAS_CACHE"] = str(WORK / "cache")
    commits = [word for word in sys.argv[1:] if re.fullmatch("[0-9a-f]{7,}", word)]
    for name in (word for word in sys.argv[1:] if word not in commits):
        settings = institution("large", courses=21_000) if name == "wide" else institution(name)
        for commit in commits:
            with patch.dict(os.environ, checkout(commit)):
                from_nothing(f"{name} at {commit}", settings, WORK / "books" / f"{name}-{commit}")
        from_nothing(name, settings, WORK / "books" / name)
        measure(f"{name} again", settings, WORK / "books" / name)
