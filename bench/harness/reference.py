"""Checks of results against float64, on samples that are spread over the whole result."""

from copy import copy
from typing import Any

import numpy as np

from harness import peers
from harness.data import Array

SAMPLE_CELLS = 1 << 22


def to_numpy(array: Any) -> Array:
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array)


def largest(differences: Array) -> float:
    """An unexpected NaN counts as the widest miss that a correlation can have."""
    return float(np.nan_to_num(np.abs(differences), nan=2.0).max(initial=0.0))


def pandas_corr(x: Array, method: str) -> Array:
    import pandas as pd

    # Without a copy each variable stays contiguous, the layout on which pandas is fastest.
    return np.asarray(pd.DataFrame(x.T, copy=False).corr(method))


def _bicor(x: Array) -> Array:
    centred = x - np.nanmedian(x, axis=1, keepdims=True)
    u = centred / (9 * np.nanmedian(np.abs(centred), axis=1, keepdims=True))
    weighted = np.nan_to_num(centred * np.clip(1 - u**2, 0, None) ** 2)
    shared_squares = weighted**2 @ ~np.isnan(x).T
    return np.asarray(weighted @ weighted.T / np.sqrt(shared_squares * shared_squares.T))


def correlate(x: Array, method: str) -> Array:
    if method == "bicor":
        return _bicor(x)
    return np.asarray(np.corrcoef(x)) if method == "pearson" and not np.isnan(x).any() else pandas_corr(x, method)


def sample_rows(x: Array, most: int = 256) -> Array:
    """Evenly spaced rows, the first and the last among them."""
    count = min(len(x), most, max(2, SAMPLE_CELLS // x.shape[1]))
    return np.linspace(0, len(x) - 1, count).round().astype(np.int64)


class Sample:
    """The exact correlations among some rows."""

    def __init__(self, rows: Array, expected: Array) -> None:
        self.rows = rows
        self._expected = expected

    @classmethod
    def of(cls, x: Array, method: str = "pearson") -> "Sample":
        rows = sample_rows(x, 8 if method == "kendall" else 256)
        return cls(rows, correlate(x[rows].astype(np.float64), method))

    def block_error(self, block: Array) -> float:
        return largest(block.reshape(self._expected.shape) - self._expected)

    def block_of(self, matrix: Any) -> Array:
        return to_numpy(matrix[self.rows[:, None], self.rows[None, :]])

    def matrix_error(self, matrix: Any) -> float:
        return self.block_error(self.block_of(matrix))

    def tested_error(self, x: Array, blocks: Array) -> float:
        """For the blocks of r, n and p: the worst of r's error, n's, and the relative one of Student's p."""
        from scipy.special import betainc

        r, n, p = np.asarray(blocks, np.float64).reshape(3, *self._expected.shape)
        present = np.isfinite(x[self.rows]).astype(np.float64)
        expected_p = betainc((n - 2) / 2, 0.5, (1 - r) * (1 + r))
        p_error = largest((p - expected_p) / np.maximum(expected_p, 1e-300))
        return max(self.block_error(r), largest(n - present @ present.T), p_error)


def _pearson(left: Array, right: Array) -> Array:
    """Each pair over the observations that it shares."""
    if not (np.isnan(left).any() or np.isnan(right).any()):
        a, b = (x - x.mean(axis=1, keepdims=True, dtype=np.float64) for x in (left, right))
        return np.asarray(a @ b.T / np.sqrt(np.outer(np.einsum("ij,ij->i", a, a), np.einsum("ij,ij->i", b, b))))
    a, b = (np.nan_to_num(x - np.nanmean(x, axis=1, keepdims=True, dtype=np.float64)) for x in (left, right))
    has_a, has_b = (np.isfinite(x).astype(np.float64) for x in (left, right))
    n, sum_a, sum_b = has_a @ has_b.T, a @ has_b.T, has_a @ b.T
    spreads = (a**2 @ has_b.T - sum_a**2 / n) * (has_a @ (b**2).T - sum_b**2 / n)
    return np.asarray((a @ b.T - sum_a * sum_b / n) / np.sqrt(spreads))


class EdgeSample:
    """The exact correlations of some rows with all rows, to judge a selection by."""

    def __init__(self, x: Array, top_k: int | None, threshold: float | None) -> None:
        self.rows = sample_rows(x, 32)
        self._top_k = top_k and min(top_k, len(x) - 1)
        self._threshold = threshold
        self._observations = x.shape[1]
        self.exact = np.hstack([_pearson(x[self.rows], x[at : at + 1024]) for at in range(0, len(x), 1024)])

    def judging(self, top_k: int | None, threshold: float | None) -> "EdgeSample":
        """The same sample for another selection."""
        other = copy(self)
        other._top_k, other._threshold = top_k and min(top_k, self.exact.shape[1] - 1), threshold
        return other

    def error(self, edges: Any) -> float:
        """The worst of: an edge's error, a wrong edge's distance below the cut, and a missing one's above it."""
        sampled = np.isin(np.arange(self.exact.shape[1]), self.rows)
        wanted = (peers.to_gpu(sampled) if hasattr(edges["row"], "cpu") else sampled)[edges["row"]]
        row, col, r = (to_numpy(edges[name][wanted]) for name in ("row", "col", "r"))
        return max(
            self._row_error(index, exact, col[row == index], r[row == index])
            for index, exact in zip(self.rows, self.exact, strict=True)
        )

    def fdr_error(self, edges: Any, level: float, count: int) -> float:
        """Without gaps, `count` discoveries are the pairs whose p is at most `level` times their share of all."""
        from scipy.special import betaincinv

        variables = self.exact.shape[1]
        most_p = level * count / (variables * (variables - 1) / 2)
        return self.judging(None, np.sqrt(1 - betaincinv(self._observations / 2 - 1, 0.5, most_p))).error(edges)

    def strength_error(self, strengths: Any) -> float:
        """As an error of each partner's r. A variable's own 1 is not part of its strength."""
        expected = np.abs(self.exact).sum(axis=1) - 1
        return float(largest(to_numpy(strengths)[self.rows] - expected) / self.exact.shape[1])

    def _row_error(self, index: int, exact: Array, partners: Array, r: Array) -> float:
        if self._top_k and len(set(partners)) != self._top_k:
            return 2.0
        strength = np.abs(exact)
        # A threshold lists each pair once, under its lower index.
        strength[index if self._top_k else slice(index + 1)] = -1
        cut = np.partition(strength, -self._top_k)[-self._top_k] if self._top_k else self._threshold
        misplaced = np.setxor1d(np.flatnonzero(strength >= cut), partners)
        return max(largest(r - exact[partners]), largest(strength[misplaced] - cut))
