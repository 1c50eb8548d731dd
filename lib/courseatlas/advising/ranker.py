"""A network of one hidden layer that orders a shortlist. scikit-learn has no such listwise loss."""

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from courseatlas.courses.adam import Adam

HIDDEN = 96
BATCH = 64  # lists a step
LISTS_PER_STEP, MOST_STEPS = 12, 3200  # about five passes over the lists, up to a limit
RATE = 0.01
NEGLIGIBLE = 1e-12  # a processor is many times slower on numbers near the smallest that it can hold


class Ranker:
    """Learns from `features` (lists by candidates by features) which candidates were `chosen`."""

    def __init__(self, features: np.ndarray, chosen: np.ndarray, seed: int = 0) -> None:
        rng, width = np.random.default_rng(seed), features.shape[2]
        self.mean = features[:2000].mean(axis=(0, 1))
        self.spread = features[:2000].std(axis=(0, 1)) + 1e-3
        self.inner = rng.normal(0, width**-0.5, (width, HIDDEN)).astype(np.float32)
        self.bias = rng.normal(0, 0.1, HIDDEN).astype(np.float32)
        self.outer = rng.normal(0, 0.1, HIDDEN).astype(np.float32)

        weights = [self.inner, self.bias, self.outer]
        optimizers = [Adam(0.9, 0.99) for _ in weights]
        steps = min(len(features) // LISTS_PER_STEP, MOST_STEPS)
        with threadpool_limits(1):  # for products this small, threads would only wait for each other
            for step, batch in enumerate(rng.integers(len(features), size=(steps, BATCH)), 1):
                warm_up, cool_down = 1 - 0.9**step, 1 - step / steps
                slopes = self.slopes(features[batch], chosen[batch].astype(np.float32))
                for weight, adam, slope in zip(weights, optimizers, slopes, strict=True):
                    weight -= adam.step(slope, RATE * warm_up * cool_down)

    def layers(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hidden units with a row per candidate, and the scores with a row per list."""
        inner = self.inner / self.spread[:, None]  # far less work than to standardize the features
        hidden = features.reshape(-1, len(inner)) @ inner
        hidden += self.bias - self.mean @ inner
        np.maximum(hidden, 0, out=hidden)
        return hidden, (hidden @ self.outer).reshape(features.shape[:2])

    def slopes(self, features: np.ndarray, truth: np.ndarray) -> list[np.ndarray]:
        """Of the cross-entropy of a softmax over each list."""
        hidden, scores = self.layers(features)
        odds = softmax(scores, axis=1)
        # Lists that are right already count for less: the aim is the top ten, not the top one.
        doubt = (1 - (odds * truth).sum(axis=1, keepdims=True)) ** 2
        error = (doubt * (odds - truth / truth.sum(axis=1, keepdims=True))).ravel()
        error[np.abs(error) < NEGLIGIBLE] = 0
        active = (hidden > 0).astype(np.float32)
        bias = error @ active
        inner = (features.reshape(len(error), -1) * error[:, None]).T @ active
        inner = (inner - np.outer(self.mean, bias)) / self.spread[:, None]
        return [inner * self.outer, bias * self.outer, error @ hidden]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.layers(features)[1]
