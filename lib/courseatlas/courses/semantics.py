"""From any vector to words: a multinomial logistic regression on bags of words."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import softmax


def top(scores: np.ndarray, k: int = 10) -> np.ndarray:
    """The columns of each row's k highest scores, best first."""
    k = min(k, scores.shape[1])
    best = np.sort(np.argpartition(-scores, k - 1, axis=1)[:, :k], axis=1)
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), 1, kind="stable"), 1)


@dataclass(frozen=True, eq=False)
class WordModel:
    weights: np.ndarray
    intercept: np.ndarray

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return softmax(np.atleast_2d(vectors).astype(np.float32) @ self.weights + self.intercept, axis=1)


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
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for step in count(1):
        gradient = weighted @ WordModel(weights[:-1], weights[-1]).probabilities(vectors) - observed
        gradient[:-1] += penalty * weights[:-1]
        mean += 0.2 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        # One step size per word, not per weight, so that turning the space changes nothing.
        size = np.sqrt(square.sum(axis=0) / (1 - 0.99**step)) + 1e-6
        rate = 1.5 / (1 + step / 12)
        weights = weights - rate * mean / (1 - 0.8**step) / size
        yield WordModel(weights[:-1], weights[-1])


def fit(vectors: np.ndarray, used: csr_array, bias: float, passes: int) -> WordModel:
    return next(islice(epochs(vectors, used, bias), passes - 1, None))


def echoes(used: csr_array, descriptions: pd.Series, withheld: np.ndarray) -> np.ndarray:
    """Which courses have the description of a withheld one, or nearly its words (a cosine of 0.8)."""
    bags = csr_array(used / np.sqrt(np.maximum(used.sum(axis=1), 1))[:, None])
    alike = ((bags @ bags[withheld].T) >= 0.8).sum(axis=1) > 0
    return alike | (descriptions.isin(descriptions[withheld]) & (descriptions != "")).to_numpy()


def precision(guesses: np.ndarray, used: csr_array) -> np.ndarray:
    """For each course, the share of its guessed words (columns) that it really uses."""
    return np.take_along_axis(used.toarray(), guesses, axis=1).mean(axis=1, dtype=float)
