"""Benjamini-Hochberg across blocks. The family spans them all, so no block can settle its own pairs.

A first pass counts p-values in bins, which bounds the cut from above. A second fetches the few p-values under that
bound, and these are ranked exactly.
"""

from collections.abc import Sequence
from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray

from corr._keywords import Keywords
from corr._receiver import Edges
from corr.dask._grid import Grid, fold
from corr.dask._tasks import Block, concatenate, merge, take

# A bin is the leading bits of a float64: there are 16 to each octave, from 0 up to 1.
_BIN_SHIFT = 48
_BINS = (int(np.float64(1).view(np.int64)) >> _BIN_SHIFT) + 1


def significant(grid: Grid, selection: Keywords) -> Edges:
    """The pairs that pass the FDR, the threshold and the sign, each once, with their q-values."""
    blocks = list(grid.blocks())
    histogram = fold(_total, [grid.submit(_histogram, block, block) for block in blocks]).compute()
    family = int(histogram.sum())
    bound = _bound(histogram, selection["fdr"])

    found = dask.compute(*(grid.submit(_candidates, block, block, bound, selection) for block in blocks))
    p = np.sort(np.concatenate([p for p, _ in found]))
    q = np.minimum.accumulate((p * family / np.arange(1, len(p) + 1))[::-1])[::-1]
    edges = concatenate([edges for _, edges in found])
    edges["q"] = q[np.searchsorted(p, edges["p"])]
    return merge([take(edges, edges["q"] <= selection["fdr"])], None)


def among(edges: Edges, passed: Edges, grid: Grid) -> Edges:
    """Those of the edges that have passed, in either direction, with their q-values."""
    row, col, width = edges["row"], edges["col"], grid.right.shape[0]
    keys = np.minimum(row, col) * width + np.maximum(row, col) if grid.symmetric else row * width + col
    passed_keys = passed["row"] * width + passed["col"]
    kept = np.isin(keys, passed_keys)
    return take(edges, kept) | {"q": passed["q"][np.searchsorted(passed_keys, keys[kept])]}


def _bound(histogram: NDArray[np.int64], fdr: float) -> float:
    """A p-value that no passing pair exceeds."""
    starts = (np.arange(_BINS + 2, dtype=np.int64) << _BIN_SHIFT).view(np.float64)
    may_pass = np.flatnonzero(starts[:_BINS] * histogram.sum() <= fdr * np.cumsum(histogram))
    # One bin more, in case the second pass runs on another device and differs in the last digits.
    return float(starts[may_pass[-1] + 2])


def _family(p: NDArray[np.float64], block: Block) -> NDArray[np.bool_]:
    defined: NDArray[np.bool_] = ~np.isnan(p)
    return np.triu(defined, 1) if block.diagonal else defined


def _histogram(x: Any, y: Any, block: Block) -> NDArray[np.int64]:
    _, _, p = block.tests(x, y, {})
    return np.bincount(p[_family(p, block)].view(np.int64) >> _BIN_SHIFT, minlength=_BINS)


def _total(histograms: Sequence[NDArray[np.int64]]) -> Any:
    return np.sum(histograms, axis=0)


def _candidates(x: Any, y: Any, block: Block, bound: float, selection: Keywords) -> tuple[NDArray[Any], Edges]:
    """All p-values up to the bound, which the ranking needs, and those of their pairs that pass the other criteria."""
    r, n, p = block.tests(x, y, {})
    at = np.nonzero(_family(p, block) & (p <= bound))
    edges = {"row": at[0] + block.first_row, "col": at[1] + block.first_column, "r": r[at], "n": n[at], "p": p[at]}
    value = edges["r"].astype(np.float64)
    kept = np.abs(value) >= selection.get("threshold", 0)
    if selection["sign"] != "both":
        kept &= value > 0 if selection["sign"] == "positive" else value < 0
    return edges["p"], take(edges, kept)
