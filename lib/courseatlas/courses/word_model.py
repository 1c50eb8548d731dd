"""From any vector to words: a multinomial logistic regression on bags of words."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from scipy.sparse import csr_array

from courseatlas.courses.adam import Adam


@dataclass(frozen=True, eq=False)
class WordModel:
    weights: np.ndarray
    intercept: np.ndarray

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        odds = np.atleast_2d(vectors).astype(np.float32) @ self.weights
        odds += self.intercept
        odds -= odds.max(axis=1, keepdims=True)
        np.exp(odds, out=odds)  # the softmax, in place: copies of this array took a third of the time
        odds /= odds.sum(axis=1, keepdims=True)
        return odds


def targets(used: csr_array, bias: float) -> csr_array:
    """The bags, with each word weighing (courses that use it) ** -bias."""
    return csr_array(used * np.maximum(used.sum(axis=0), 1) ** -float(bias), dtype=np.float32)


def epochs(vectors: np.ndarray, used: csr_array, bias: float, penalty: float = 0.03) -> Iterator[WordModel]:
    """The model after each pass over the courses, all of which have a word.

    It minimizes the summed cross-entropy plus penalty / 2 times the squared weights, by Adam.
    """
    wanted = targets(used, bias)
    wanted /= wanted.sum() / len(vectors)  # so that the penalty means the same at any bias
    inputs = np.column_stack([vectors, np.ones(len(vectors))]).astype(np.float32)
    observed, weighted = (wanted.T @ inputs).T, inputs.T * wanted.sum(axis=1)
    weights = np.zeros(observed.shape, dtype=np.float32)
    weights[-1] = np.log(observed[-1] + 1e-20)  # start from the words' overall shares
    adam = Adam(0.8, 0.99, shared=0)
    for step in count(1):
        gradient = weighted @ WordModel(weights[:-1], weights[-1]).probabilities(vectors) - observed
        gradient[:-1] += penalty * weights[:-1]
        weights = weights - adam.step(gradient, rate=1.5 / (1 + step / 12))
        yield WordModel(weights[:-1], weights[-1])


def fit(vectors: np.ndarray, used: csr_array, bias: float, passes: int) -> WordModel:
    return next(islice(epochs(vectors, used, bias), passes - 1, None))
