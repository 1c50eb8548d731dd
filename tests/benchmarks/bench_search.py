"""Chapter 02 at `standard` against `paper`.

python tests/benchmarks/bench_search.py estimate large     `paper` from a timed sample of its fits
python tests/benchmarks/bench_search.py full nottingham    both in full, with their test scores
"""

import sys
import tempfile

import numpy as np
from harness import institution, load, run_book, timed
from joblib import Parallel, cpu_count, delayed

from courseatlas.courses.search import TREATMENTS, Trial, draw_recipe, score_trial
from courseatlas.results import Run

SAMPLE = 6


def chapter_2(name, effort):
    with tempfile.TemporaryDirectory() as out:
        run_book(name, out, "--effort", effort, "--no-book", "--chapters", 1)
        seconds, memory = run_book(name, out, "--effort", effort, "--no-book", "--chapters", 2)
        results = Run(out).summary["results"]
        print(f"{effort}: {seconds:.0f} s, {memory:.1f} GB, chose {Run(out).load(2, 'recipe')}")
    for measure in ("test_rank", "test_mrr"):
        print("  {}: {value} ({low} to {high})".format(measure, **results[measure]), flush=True)
    return seconds


def paper_estimate(name):
    """The first recipes that `paper` would fit, one per core at a time as it would fit them."""
    data, rng = load(name), np.random.default_rng(0)
    trials = [Trial(draw_recipe(rng, "gensim"), TREATMENTS[i % 3]) for i in range(SAMPLE)]
    seconds = [s for _, s in Parallel(-1)(delayed(timed)(score_trial, trial, data) for trial in trials)]
    total = np.mean(seconds) * 1200 / cpu_count()
    error = np.std(seconds, ddof=1) / np.mean(seconds) / SAMPLE**0.5
    print(
        f"paper: fits of {np.round(seconds)} s; 1,200 take {total / 3600:.1f} h (standard error {error:.0%})"
    )
    return total


if __name__ == "__main__":
    mode, name = sys.argv[1], institution(sys.argv[2])
    standard = chapter_2(name, "standard")
    paper = chapter_2(name, "paper") if mode == "full" else paper_estimate(name)
    print(f"ratio: {paper / standard:.0f}x")
