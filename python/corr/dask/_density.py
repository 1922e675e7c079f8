"""The strongest share of all pairs, across blocks.

In a first pass each block finds that share of its own pairs. Together those are enough, so the weakest of them bounds
the cut from below. The second pass lists what is above the bound, and a tree of merges keeps the strongest.
"""

from typing import Any, NamedTuple

import dask

from corr._edges import Edges
from corr.dask import _lists
from corr.dask._grid import Grid, fold
from corr.dask._tasks import Block

# The second pass may run on another device than the first, and its values then differ by up to twice the accuracy.
_MARGIN = 1e-3


class OwnShare(NamedTuple):
    family: int
    kept: int
    weakest: float


def densest(grid: Grid, density: float, sign: str) -> Edges:
    """By row and column."""
    blocks = list(grid.blocks())
    shares = dask.compute(*(grid.submit(_own_share, block, block, density, sign) for block in blocks))
    wanted = round(density * sum(share.family for share in shares))
    weakest = min(share.weakest for share in shares)
    # Where few pairs have the sign, the blocks' own shares may not be enough.
    if sum(share.kept for share in shares) >= wanted > 0:
        bound = weakest - _MARGIN * max(abs(weakest), 1)
        floor = float("-inf") if grid.keywords.get("method") == "covariance" else -1
        candidates = {"threshold": max(bound, floor if sign == "signed" else 0), "sign": sign}
    else:
        candidates = {"density": 1 if wanted else density, "sign": sign}
    lists = [grid.submit(_candidates, block, block, candidates, wanted) for block in blocks]
    edges: Edges = fold(_lists.strongest, lists, wanted, sign).compute()
    return edges


def _own_share(x: Any, y: Any, block: Block, density: float, sign: str) -> OwnShare:
    family = block.family(x, y)
    # One pair more, so that rounding leaves none of them short.
    edges = block.edges(x, y, {"density": min(density + 1 / max(family, 1), 1), "sign": sign})
    strengths = _lists.strengths(edges, sign)
    return OwnShare(family, len(strengths), float(strengths.min(initial=float("inf"))))


def _candidates(x: Any, y: Any, block: Block, selection: dict[str, Any], wanted: int) -> Edges:
    return _lists.strongest([block.edges(x, y, selection)], wanted, selection["sign"])
