"""Benjamini-Hochberg across blocks. The family spans them all, so no block can settle its own pairs.

A first pass counts p-values in bins, which bounds the cut from above. A second fetches the few p-values under that
bound, which the library then ranks exactly.
"""

from collections.abc import Sequence
from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray

from corr import _core
from corr._edges import Edges
from corr._keywords import Keywords
from corr.dask import _lists
from corr.dask._grid import Grid, fold
from corr.dask._tasks import Block

# The second pass may run on another device than the first, and its p-values then differ in the later digits.
_MARGIN = 1.05
_LEAST_BOUND = 1e-300

Counts = tuple[NDArray[np.int64], int]


def significant(grid: Grid, selection: Keywords) -> Edges:
    """The pairs that pass the FDR and the criteria of each pair, by row and column, with their q-values."""
    fdr, blocks = float(selection["fdr"]), list(grid.blocks())
    histogram, family = fold(_total, [grid.submit(_counts, block, block, fdr) for block in blocks]).compute()
    bound = min(max(_MARGIN * _core.bound_on_p(histogram, family, fdr), _LEAST_BOUND), 1)

    found = dask.compute(*(grid.submit(_candidates, block, block, bound, selection) for block in blocks))
    p = np.sort(np.concatenate([p for p, _ in found]))
    edges = _lists.by_row([edges for _, edges in found])
    edges["q"] = _core.q_values(p, family)[np.searchsorted(p, edges["p"])]
    return _lists.take(edges, edges["q"] <= fdr)


def _counts(x: Any, y: Any, block: Block, fdr: float) -> Counts:
    return _core.count_p_values(block.edges(x, y, {"max_p": fdr, "fields": "p"})["p"]), block.family(x, y)


def _total(parts: Sequence[Counts]) -> Counts:
    histograms, families = zip(*parts, strict=True)
    return np.sum(histograms, axis=0), sum(families)


def _candidates(x: Any, y: Any, block: Block, bound: float, selection: Keywords) -> tuple[NDArray[Any], Edges]:
    """All p-values up to the bound, which the ranking needs, and those of their pairs that pass the other criteria."""
    edges = block.edges(x, y, {"max_p": bound})
    return edges["p"], _lists.passing(edges, selection)
