"""Chapter 02 at `standard` against `paper`. They do different work, so this is a cost and no speed-up.

python tests/benchmarks/bench_search.py estimate large     `paper` from a timed sample of its fits
python tests/benchmarks/bench_search.py full nottingham    both in full, with their test scores
"""

import sys
import tempfile

import numpy as np
from gensim.models import Word2Vec
from harness import institution, load, run_book, timed
from joblib import Parallel, cpu_count, delayed

from courseatlas.courses.search import draw_recipe
from courseatlas.courses.sequences import sequences
from courseatlas.results import Run

SAMPLE = 10


def chapter_2(name, effort):
    with tempfile.TemporaryDirectory() as out:
        run_book(name, out, "--effort", effort, "--no-book", "--chapters", 1)
        seconds, memory = run_book(name, out, "--effort", effort, "--no-book", "--chapters", 2)
        results = Run(out).summary["results"]
        print(f"{effort}: {seconds:.0f} s, {memory:.1f} GB, chose {Run(out).load(2, 'recipe')}")
    for measure in ("test_mrr", "student_mrr"):
        print("  {}: {value} ({low} to {high})".format(measure, **results[measure]), flush=True)


def fit_seconds(recipe, enrollments):
    """One pass, timed, times the number of passes. Preparing and scoring are left out, in gensim's favor."""
    sentences, model = sequences(enrollments), Word2Vec(workers=1, **recipe.gensim_arguments())
    model.build_vocab(sentences)
    return recipe.steps * timed(model.train, sentences, total_examples=len(sentences), epochs=1)[1]


def paper_estimate(name):
    """The first recipes that `paper` would fit, one per core at a time as it would fit them."""
    (enrollments, _), rng = load(name), np.random.default_rng(0)
    recipes = [draw_recipe(rng, "gensim") for _ in range(SAMPLE)]
    seconds = Parallel(-1)(delayed(fit_seconds)(recipe, enrollments) for recipe in recipes)
    total = np.mean(seconds) * 1200 / cpu_count()
    error = np.std(seconds, ddof=1) / np.mean(seconds) / SAMPLE**0.5
    print(
        f"paper: fits of {np.round(seconds)} s; 1,200 take {total / 3600:.1f} h (standard error {error:.0%})"
    )


if __name__ == "__main__":
    mode, name = sys.argv[1], institution(sys.argv[2])
    chapter_2(name, "standard")
    if mode == "full":
        chapter_2(name, "paper")
    else:
        paper_estimate(name)
