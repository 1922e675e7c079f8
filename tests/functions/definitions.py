"""The functions of the matrix, written plainly in NumPy."""

import numpy as np


def sample(rows, columns, seed=0):
    """Rows in four groups, with loadings of either sign."""
    random = np.random.default_rng(seed)
    factors = random.normal(size=(4, columns))[random.integers(4, size=rows)]
    return random.uniform(-2, 2, (rows, 1)) * factors + random.normal(size=(rows, columns))


def adjacency(r, kind="unsigned", power=6):
    a = {"unsigned": np.abs(r), "signed": (1 + r) / 2, "hybrid": np.maximum(r, 0)}[kind] ** power
    np.fill_diagonal(a, 1)
    return a


def overlap(a):
    a = np.nan_to_num(a)
    np.fill_diagonal(a, 0)
    k = np.abs(a).sum(axis=1)
    tom = np.abs(a @ a + a) / (np.minimum.outer(k, k) + 1 - np.abs(a))
    np.fill_diagonal(tom, 1)
    return tom


def shrunk(c, share):
    return (1 - share) * c + share * np.nanmean(c.diagonal()) * np.eye(len(c))


def ledoit_wolf(terms):
    """As in the paper, from each observation's own outer product."""
    count = terms.shape[1]
    c = terms @ terms.T / count
    distance = np.square(c - shrunk(c, 1)).sum()
    variance = sum(np.square(np.outer(column, column) - c).sum() for column in terms.T) / count**2
    return min(variance, distance) / distance


def standardized(c):
    return c / np.sqrt(np.outer(c.diagonal(), c.diagonal()))


def repaired(r):
    r = np.nan_to_num(r)
    np.fill_diagonal(r, 1)
    values, vectors = np.linalg.eigh(r)
    return standardized(vectors * np.maximum(values, 1e-8 * values[-1]) @ vectors.T)


def partial(c):
    return 2 * np.eye(len(c)) - standardized(np.linalg.inv(c))


def power_fit(a):
    """r2, slope, and the mean, median and largest connectivity."""
    k = np.nansum(a - np.eye(len(a)), axis=1)
    edges = np.linspace(k.min(), k.max(), 11)
    bins = np.searchsorted(edges[1:-1], k)
    counts = np.bincount(bins, minlength=10)
    means = np.bincount(bins, k, 10) / np.maximum(counts, 1)
    x, y = np.log10(np.where(means > 0, means, (edges[1:] + edges[:-1]) / 2)), np.log10(counts / len(k) + 1e-9)
    return np.corrcoef(x, y)[0, 1] ** 2, np.polyfit(x, y, 1)[0], k.mean(), np.median(k), k.max()
