"""A recipe for course vectors, and the two trainers that can follow one."""

import io
from contextlib import redirect_stderr
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from courseatlas.courses import skipgram
from courseatlas.courses.counts import count_pairs
from courseatlas.courses.sequences import sequences
from courseatlas.courses.space import Space


@dataclass(frozen=True)
class Recipe:
    trainer: Literal["counts", "gensim"] = "counts"
    architecture: Literal["skip-gram", "CBOW"] = "skip-gram"
    size: int = 64
    window: int = 16
    softmax: bool = False
    negative: int = 5
    sample: float = 1e-3
    steps: int = 5  # Adam steps from counts; passes over the data in gensim
    cold: bool = False  # from counts: start mostly from noise, and not from an SVD

    def __post_init__(self) -> None:
        if not (self.softmax or self.negative):
            raise ValueError("With neither softmax nor negative sampling, nothing is trained.")
        if self.trainer == "counts" and (self.softmax or self.architecture == "CBOW"):
            raise ValueError("Only gensim trains CBOW and hierarchical softmax.")

    def gensim_arguments(self) -> dict[str, Any]:
        shared = {"window": self.window, "negative": self.negative, "sample": self.sample, "min_count": 1}
        sg, hs = int(self.architecture == "skip-gram"), int(self.softmax)
        return {"sg": sg, "hs": hs, "vector_size": self.size, "epochs": self.steps, **shared}


DEFAULT = Recipe()
COLD_STEPS = 10  # with fewer, the dimensions that start from noise have not grown
PAPER = Recipe("gensim", "skip-gram", size=229, window=8, negative=15, sample=7.356e-4)


def from_gensim(keyed: Any, courses: pd.Index) -> Space:
    """A course that gensim never saw gets a zero vector."""
    known = pd.DataFrame(keyed.vectors, index=keyed.index_to_key)
    return Space(courses, known.reindex(courses, fill_value=0).to_numpy(np.float32))


def to_gensim(space: Space) -> bytes:
    """A file for `KeyedVectors.load`. word2vec's text format cannot hold ids with spaces."""
    from gensim.models import KeyedVectors

    keyed, file = KeyedVectors(space.vectors.shape[1]), io.BytesIO()
    keyed.add_vectors(space.courses.tolist(), space.vectors)
    keyed.lifecycle_events = None  # these would record the time and the machine
    keyed.save(file)
    return file.getvalue()


def train(enrollments: pd.DataFrame, recipe: Recipe = DEFAULT, seed: int = 0, workers: int = 0) -> Space:
    """The same input and seed give the same vectors, on any number of cores (0 is all of them)."""
    courses = enrollments.course.cat.categories.rename("course")
    if recipe.trainer == "gensim":
        from gensim.models import Word2Vec

        # gensim is reproducible only with one worker, and 4.4.0 prints a stray line now and then.
        with redirect_stderr(io.StringIO()):
            model = Word2Vec(sequences(enrollments, seed), workers=1, seed=seed, **recipe.gensim_arguments())
        return from_gensim(model.wv, courses)
    workers = workers or cpu_count()
    with threadpool_limits(1):
        pairs = count_pairs(enrollments, recipe.window, recipe.sample, workers)
        draws = skipgram.noise_draws(enrollments.course.value_counts(sort=False).to_numpy(), recipe.negative)
        inputs, _ = skipgram.fit(pairs, draws, recipe.size, recipe.steps, workers, recipe.cold)
    return Space(courses, inputs)
