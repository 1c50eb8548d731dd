"""Courses as points on a plane, in places that change little when the data changes little."""

import zlib

import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes, polar

from courseatlas.courses.space import Space

PERPLEXITY = 30
REACH = 0.05  # of the map's span: courses nearer than this are on one island


def lots(courses: pd.Index, seed: int = 0) -> np.ndarray:
    """A random point for each course, which depends on its id and on no other course."""
    draws = (np.random.default_rng([seed, zlib.crc32(course.encode())]) for course in courses)
    return np.array([rng.normal(size=2) for rng in draws]).reshape(-1, 2)


def starting_points(space: Space, seed: int = 0) -> np.ndarray:
    """Each course's lot, averaged twice with those of the courses like it.

    Principal axes would swap or turn whenever two of them are nearly as long as each other.
    """
    vectors, points = space.unit - space.unit.mean(axis=0), lots(space.courses, seed)
    for _ in range(2):
        points = polar(vectors @ (vectors.T @ points))[0]  # spread alike in all directions
    return points * np.sqrt(len(points))


def lay_out(space: Space, seed: int = 0, steps: int = 400) -> pd.DataFrame:
    """t-SNE in small steps, turned at the end to face the way that it started."""
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    size = len(space.courses)
    nearest, cosines = space.neighbors(3 * PERPLEXITY)
    distances = np.sqrt(np.maximum(2 - 2 * cosines.astype(float), 0))
    pulls = PerplexityBasedNN(
        knn_index=PrecomputedNeighbors(nearest, distances), perplexity=nearest.shape[1] / 3
    )
    start = starting_points(space, seed)
    moving = TSNEEmbedding(0.1 * start, pulls, negative_gradient_method="bh", learning_rate=size / 40)
    moving = moving.optimize(100, exaggeration=2, momentum=0.8).optimize(steps, momentum=0.8)
    points = np.array(moving) - np.mean(np.array(moving), axis=0)
    return pd.DataFrame(points @ orthogonal_procrustes(points, start)[0], space.courses, ["x", "y"])


def among_neighbors(points: np.ndarray, nearest: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A spot for each newcomer, given the rows of its nearest points and their positive scores.

    Their mean could fall between two islands, so only the island with most of the weight counts.
    """
    around, weights = points[nearest], scores**2
    gaps = np.linalg.norm(around[:, :, None] - around[:, None], axis=-1)
    together = (gaps <= REACH * np.ptp(points, axis=0).max()) * weights[:, None]
    island = together[np.arange(len(nearest)), together.sum(axis=2).argmax(axis=1)]
    return np.einsum("nk,nkd->nd", island, around) / island.sum(axis=1, keepdims=True)
