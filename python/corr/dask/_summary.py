"""Summaries across blocks. Each block's become sums, which add up along a band of rows."""

from collections.abc import Sequence
from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray

from corr._keywords import Keywords
from corr.dask._grid import Grid, fold
from corr.dask._tasks import Block

# The summaries that are averages over all partners, and the power of them that is a plain mean.
_AVERAGES = {"mean": 1, "mean-z": 1, "rms": 2}


def summarize(grid: Grid, names: list[str], criteria: Keywords) -> dict[str, NDArray[np.float64]]:
    bands = grid.bands(lambda block: grid.submit(_sums, block, block, names, criteria), both_triangles=True)
    totals = [
        fold(_total, band) if band else np.zeros((len(names) + 1, rows))
        for band, rows in zip(bands, grid.left.chunks[0], strict=True)
    ]
    *sums, partners = np.concatenate(dask.compute(*totals), axis=1)
    with np.errstate(invalid="ignore"):
        return {
            name: (values / partners) ** (1 / _AVERAGES[name]) if name in _AVERAGES else values
            for name, values in zip(names, sums, strict=True)
        }


def _sums(x: Any, y: Any, block: Block, names: list[str], criteria: Keywords) -> NDArray[np.float64]:
    """A row for each name, and a last one with the partners that the averages are over."""
    counts_all = criteria.keys() <= {"sign"} and criteria.get("sign", "both") in ("both", "signed")
    found = block.summaries(x, y, criteria | {"summary": list(dict.fromkeys([*names, "degree"]))})
    partners = found["degree"] if counts_all or _AVERAGES.keys().isdisjoint(names) else block.partners(x, y)
    sums = [
        np.where(partners > 0, found[name] ** _AVERAGES[name] * partners, 0) if name in _AVERAGES else found[name]
        for name in names
    ]
    return np.array([*sums, partners])


def _total(parts: Sequence[NDArray[np.float64]]) -> Any:
    return np.sum(parts, axis=0)
