"""The whole book at `standard`, from nothing: each chapter's time, the total and the peak memory.

python tests/benchmarks/bench_book.py campus nottingham helsinki xuetangx oulad large
"""

import shutil
import sys

from harness import WORK, institution, run_book

if __name__ == "__main__":
    for name in sys.argv[1:]:
        shutil.rmtree(WORK / "books" / name, ignore_errors=True)
        seconds, memory = run_book(institution(name), WORK / "books" / name)
        print(f"{name}: {seconds:.0f} s, {memory:.1f} GB", flush=True)
