"""corr on a Dask cluster: the matrix is cut into blocks, and each worker computes them with its own engine."""

import operator
import warnings
from typing import Any

import dask
import dask.array as da
import numpy as np

from corr._keywords import By, Device, Keywords, Math, Method, Missing, Precision, Sign, given
from corr._libraries import FLOAT_TYPES
from corr._receiver import Edges
from corr.dask import _fdr, _tasks
from corr.dask._graphs import array_of
from corr.dask._grid import Grid, fold, make_grid
from corr.errors import DataWarning

__all__ = ["correlate", "pairs", "top_k"]

# The most variables on a block's side. A worker holds a whole block of a matrix, and with an FDR also its n and p;
# of other selections it holds only the edges.
_MATRIX_SIDE = 4096
_SELECTION_SIDE = 32768

_SELECTION_MIN_OVERLAP = 3
_FEW_OBSERVATIONS = 10


def correlate(
    x: Any,
    y: Any = None,
    *,
    method: Method = "pearson",
    by: By | None = None,
    missing: Missing = "pairwise",
    min_overlap: int | None = None,
    precision: Precision | None = None,
    fisher_z: bool = False,
    device: Device = "auto",
    math: Math = "auto",
    block_size: int | None = None,
    **keywords: Any,
) -> Any:
    """`corr.correlate` as a lazy Dask array. Without y, one triangle is computed and mirrored.

    Args:
        x, y: Dask arrays of any chunking, or anything that ``dask.array.asarray`` takes.
        device: ``"auto"`` takes the worker's GPU if it has one.
        block_size: How many variables a block has on each side.

    >>> x = da.from_array(np.array([[1.0, 2, 3, 4], [1, 3, 2, 4]]), chunks=2)
    >>> corr.dask.correlate(x).compute().round(3)
    array([[1. , 0.8],
           [0.8, 1. ]])
    """
    keywords.update(method=method, by=by, missing=missing, min_overlap=min_overlap, precision=precision)
    keywords.update(fisher_z=fisher_z, device=device, math=math)
    grid = make_grid(x, y, keywords, {}, block_size, _MATRIX_SIDE)
    name = "correlate-" + dask.base.tokenize(grid.left, grid.right, grid.symmetric, grid.keywords)
    left, right = grid.left.__dask_keys__(), grid.right.__dask_keys__()
    tasks: dict[tuple[str, int, int], tuple[Any, ...]] = {}
    for block in grid.blocks():
        i, j = block.place
        tasks[name, i, j] = (block.matrix, left[i][0], None if block.diagonal else right[j][0])
        if grid.symmetric and i != j:
            tasks[name, j, i] = (np.transpose, (name, i, j))
    meta = da.utils.meta_from_array(grid.left, dtype=FLOAT_TYPES[grid.keywords["precision"]])
    return array_of(name, tasks, [grid.left, grid.right], (grid.left.chunks[0], grid.right.chunks[0]), meta)


def top_k(
    x: Any,
    k: int,
    y: Any = None,
    *,
    sign: Sign = "both",
    threshold: float | None = None,
    fdr: float | None = None,
    method: Method = "pearson",
    by: By | None = None,
    missing: Missing = "pairwise",
    min_overlap: int | None = None,
    precision: Precision | None = None,
    device: Device = "auto",
    math: Math = "auto",
    block_size: int | None = None,
    **keywords: Any,
) -> Edges:
    """`corr.top_k`, reduced on the workers. It runs at once and returns NumPy arrays.

    >>> x = da.from_array(np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]]), chunks=2)
    >>> corr.dask.top_k(x, 1)["col"]
    array([2, 0, 0])
    """
    keywords.update(method=method, by=by, missing=missing, min_overlap=min_overlap, precision=precision)
    keywords.update(device=device, math=math)
    selection = {"top_k": operator.index(k), "threshold": threshold, "fdr": fdr, "sign": sign}
    return _select(x, y, keywords, selection, block_size)


def pairs(
    x: Any,
    y: Any = None,
    *,
    threshold: float | None = None,
    fdr: float | None = None,
    sign: Sign = "both",
    method: Method = "pearson",
    by: By | None = None,
    missing: Missing = "pairwise",
    min_overlap: int | None = None,
    precision: Precision | None = None,
    device: Device = "auto",
    math: Math = "auto",
    block_size: int | None = None,
    **keywords: Any,
) -> Edges:
    """`corr.pairs`, reduced on the workers. It runs at once and returns NumPy arrays.

    >>> x = da.from_array(np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]]), chunks=2)
    >>> edges = corr.dask.pairs(x, threshold=0.9)
    >>> edges["row"], edges["col"]
    (array([0]), array([2]))
    """
    keywords.update(method=method, by=by, missing=missing, min_overlap=min_overlap, precision=precision)
    keywords.update(device=device, math=math)
    return _select(x, y, keywords, {"threshold": threshold, "fdr": fdr, "sign": sign}, block_size)


def _select(x: Any, y: Any, keywords: Keywords, selection: Keywords, block_size: int | None) -> Edges:
    selection = given(selection)
    grid = make_grid(x, y, keywords, selection, block_size, _MATRIX_SIDE if "fdr" in selection else _SELECTION_SIDE)
    grid.keywords.setdefault("min_overlap", _SELECTION_MIN_OVERLAP)
    if "fdr" not in selection:
        edges = _strongest(grid, selection)
    else:
        edges = _fdr.significant(grid, selection)
        if "top_k" in selection:
            edges = _fdr.among(_strongest(grid, selection | {"fdr": None}), edges, grid)
    thin = np.count_nonzero(edges["n"] < min(_FEW_OBSERVATIONS, grid.left.shape[1]))
    if thin:
        message = f"{thin} edges rest on fewer than {_FEW_OBSERVATIONS} observations because of gaps; raise min_overlap"
        warnings.warn(message, DataWarning, stacklevel=3)
    return edges


def _strongest(grid: Grid, selection: Keywords) -> Edges:
    """Selects in each block, and merges along each band of rows. A top-k list needs the blocks on both sides."""
    bands: list[list[Any]] = [[] for _ in grid.left.chunks[0]]
    for block in grid.blocks(both_triangles="top_k" in selection):
        bands[block.place[0]].append(grid.submit(block.edges, block, selection))
    merged = (fold(_tasks.merge, band, selection.get("top_k")) for band in bands)
    return _tasks.concatenate(dask.compute(*merged))
