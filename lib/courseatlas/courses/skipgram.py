"""Skip-gram with negative sampling, trained on pair counts instead of one pair at a time.

With s = inputs @ outputs.T, the loss is the sum of
    pairs * softplus(-s) + noise * softplus(s),   noise[i, j] = pairs[i].sum() * draws[j],
where draws[j] is how often course j is drawn as noise for one pair. Nothing here depends on a seed.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from courseatlas.courses.adam import Adam
from courseatlas.courses.counts import T, in_parts

BLOCK = 256  # rows of a courses-by-courses matrix held at a time
FULL = 0.15  # from this share of filled cells, a dense product is the faster
STEP = 0.4  # the length of one Adam step of one vector


def in_blocks(work: Callable[[slice], T], rows: int, workers: int) -> Iterator[T]:
    return in_parts(work, [*range(0, rows, BLOCK), rows], workers)


def noise_draws(frequency: np.ndarray, negative: int) -> np.ndarray:
    return (negative * frequency**0.75 / np.sum(frequency**0.75)).astype(np.float32)


def axes(thin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its singular values and right vectors, from the small Gram matrix; a flat direction is zeroed."""
    exact = thin.astype(float)
    power, directions = (part[..., ::-1] for part in np.linalg.eigh(exact.T @ exact))
    alive = power > 1e-12 * power[0]
    signs = np.where(directions.sum(axis=0) < 0, -1, 1)  # LAPACK's vary between processors
    return np.sqrt(np.where(alive, power, 1)), directions * signs * alive


def factorize(matrix: sparse.csr_array, size: int, shift: float = 0, workers: int = 1) -> list[np.ndarray]:
    """Two thin factors of matrix + shift: a truncated SVD, with the singular values shared between them."""
    n = matrix.shape[0]

    def times(side: sparse.csr_array, thin: np.ndarray) -> np.ndarray:
        full = side.nnz > FULL * side.shape[0] * side.shape[1]
        blocks = in_blocks(
            lambda rows: (side[rows].toarray() if full else side[rows]) @ thin, side.shape[0], workers
        )
        return np.vstack(list(blocks)) + np.float32(shift) * thin.sum(axis=0)

    def turned(thin: np.ndarray, by: np.ndarray) -> np.ndarray:
        return thin @ by.astype(np.float32)

    # A fixed probe, so that the same counts always give the same vectors.
    basis = np.random.default_rng(0).standard_normal((n, min(n, size + 10)), np.float32)
    transposed = matrix.T.tocsr()
    for side in (transposed, matrix, transposed):
        basis = times(side, basis)
        values, directions = axes(basis)
        basis = turned(basis, directions / values)
    image = times(matrix, basis)
    values, directions = (part[..., :size] for part in axes(image))
    factors = turned(image, directions / values**0.5), turned(basis, directions * values**0.5)
    return [np.pad(factor, [(0, 0), (0, size - factor.shape[1])]) for factor in factors]


def gradients(
    pairs: sparse.csr_array, draws: np.ndarray, inputs: np.ndarray, outputs: np.ndarray, workers: int = 1
) -> list[np.ndarray]:
    """The loss's gradient with respect to the input vectors and to the output vectors."""

    def block(rows: slice) -> tuple:
        counts = pairs[rows]
        seen = counts.toarray()
        # (seen + noise) * sigmoid(s) - seen, in place, with the sigmoid as the much quicker tanh.
        error = (inputs[rows] / 2) @ outputs.T
        np.tanh(error, out=error)
        error += 1
        trials = np.outer(counts.sum(axis=1), draws)
        trials += seen
        error *= trials
        error /= 2
        error -= seen
        return error @ outputs, error.T @ inputs[rows]

    for_inputs, for_outputs = [], np.zeros_like(outputs)
    for own, shared in in_blocks(block, len(inputs), workers):
        for_inputs.append(own)
        for_outputs += shared
    return [np.vstack(for_inputs), for_outputs]


def lift(pairs: sparse.csr_array, draws: np.ndarray) -> sparse.csr_array:
    """How many times more often each pair is seen than chance would have it."""
    chance = np.repeat(pairs.sum(axis=1), np.diff(pairs.indptr)) * (draws / draws.sum())[pairs.indices]
    return sparse.csr_array((pairs.data / chance, pairs.indices.copy(), pairs.indptr.copy()), pairs.shape)


def ppmi(counts: sparse.csr_array) -> sparse.csr_array:
    """Positive pointwise mutual information: the logarithm of the lift, where that is above 1."""
    table = lift(counts, noise_draws(counts.sum(axis=0) + 1e-9, 1))
    table.data = np.log(np.maximum(table.data, 1))
    table.eliminate_zeros()
    return table


def evened(slope: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The slope, stretched along the other factor's weak axes, which would otherwise take long to grow."""
    power, directions = np.linalg.eigh((other.T @ other).astype(float))
    stretch = (directions * (power / power.mean() + 0.1) ** -0.75) @ directions.T
    return slope @ stretch.astype(np.float32)


def fit(
    pairs: sparse.csr_array, draws: np.ndarray, size: int, steps: int, workers: int = 1, cold: bool = False
) -> list[np.ndarray]:
    """Input and output vectors.

    With unlimited size, the best s is log(pairs / noise). We start from a smoothed, low-rank copy of that
    and take a few Adam steps. Stopping early is the regularizer. A cold fit starts three quarters of the
    dimensions from faint noise instead, as gensim starts all, and its vectors are more like gensim's.
    """
    start, warm = lift(pairs, draws), max(size // 4, 1) if cold else size
    np.log1p(start.data, out=start.data)
    factors = factorize(start, warm, -np.log(draws.sum()), workers)
    del start  # as large as the counts
    faint = 0.01 * np.random.default_rng(0).standard_normal((2, len(draws), size - warm), np.float32)
    factors = [np.hstack(parts) for parts in zip(factors, faint, strict=True)]
    optimizers = [Adam(0.5, 0.9, shared=1, epsilon=1e-9) for _ in factors]
    for _ in range(steps):
        slopes = gradients(pairs, draws, factors[0], factors[1], workers)
        if cold:
            slopes = [evened(slopes[0], factors[1]), evened(slopes[1], factors[0])]
        for factor, adam, slope in zip(factors, optimizers, slopes, strict=True):
            factor -= adam.step(slope, STEP)
    return factors
