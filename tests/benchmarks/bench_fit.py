"""One fit at the paper's settings: gensim on all cores against training from counts, counting included.

python tests/benchmarks/bench_fit.py xuetangx large nottingham
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from gensim.models import Word2Vec
from harness import institution, load, timed
from joblib import cpu_count

from courseatlas.courses.embedding import COLD_STEPS, PAPER, from_gensim, train
from courseatlas.courses.sequences import sequences
from courseatlas.courses.validation import held_out_sets, score_sets


def with_gensim(enrollments, seed):
    """Making the sentences is left out of gensim's time."""
    sentences = sequences(enrollments, seed)
    model, seconds = timed(Word2Vec, sentences, workers=cpu_count(), seed=seed, **PAPER.gensim_arguments())
    return from_gensim(model.wv, enrollments.course.cat.categories), seconds


def cold(enrollments, seed):
    return timed(train, enrollments, replace(PAPER, trainer="counts", cold=True, steps=COLD_STEPS), seed)


def warm(enrollments, seed):
    return timed(train, enrollments, replace(PAPER, trainer="counts"), seed)


def compare(name):
    enrollments, stated = load(institution(name))
    training, held_out = held_out_sets(enrollments, seed=1)
    print(
        f"\n{name}: {len(training):,} enrollments, {training.course.nunique():,} courses, {cpu_count()} cores"
    )
    rows, first = [], {}
    for seed in range(3):
        for trainer in (with_gensim, cold, warm):
            space, seconds = trainer(training, seed)
            nearest, twins = space.neighbors(1)[0], score_sets(space, stated)
            rows.append(
                {
                    "trainer": trainer.__name__,
                    "seconds": seconds,
                    "held-out MRR": score_sets(space, held_out).mrr.mean(),
                    "stated MRR": twins.mrr.mean(),
                    "stated recall@10": twins.recall.mean(),
                    "neighbors kept": np.mean(nearest == first[trainer]) if seed else np.nan,
                }
            )
            first.setdefault(trainer, nearest)
    results = pd.DataFrame(rows).groupby("trainer")
    print(results.agg(["mean", "std"]).T.round(3).to_string())
    seconds = results.seconds.mean()
    print("times faster:", (seconds["with_gensim"] / seconds).round(1).to_dict(), flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        compare(name)
