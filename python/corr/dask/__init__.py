"""corr on a Dask cluster: the matrix is cut into blocks, and each worker computes them with its own engine."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import dask
import dask.array as da
import numpy as np

from corr import _frames
from corr._keywords import as_selection, given
from corr._libraries import FLOAT_TYPES
from corr._sparse import is_sparse
from corr.dask import _selection, _summary
from corr.dask._graphs import array_of
from corr.dask._grid import make_grid

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from corr._hints import AllKeywords, Summary

__all__ = ["correlate", "pairs", "summary", "top_k"]

# The most variables on a block's side. A worker holds a whole block of a matrix, and for an FDR or a density a share of
# its pairs; of other selections it holds only the edges.
_MATRIX_SIDE = 4096
_SELECTION_SIDE = 32768


def correlate(x: Any, y: Any = None, *, block_size: int | None = None, **keywords: Unpack[AllKeywords]) -> Any:
    """`corr.correlate` as a lazy Dask array. Without y, one triangle is computed and mirrored.

    Args:
        x, y: Dask arrays of any chunking, or anything that ``dask.array.asarray`` takes.
        block_size: How many variables a block has on each side.
        keywords: Those of `corr.correlate` that apply to one variable or one pair at a time.

    >>> x = da.from_array(np.array([[1.0, 2, 3, 4], [1, 3, 2, 4]]), chunks=2)
    >>> corr.dask.correlate(x).compute().round(3)
    array([[1. , 0.8],
           [0.8, 1. ]])
    """
    grid = make_grid(x, y, given(keywords), (), block_size, _MATRIX_SIDE)
    name = "correlate-" + dask.base.tokenize(grid.left, grid.right, grid.symmetric, grid.keywords)
    left, right = grid.left.__dask_keys__(), grid.right.__dask_keys__()
    tasks: dict[tuple[str, int, int], tuple[Any, ...]] = {}
    for block in grid.blocks():
        i, j = block.place
        tasks[name, i, j] = (block.matrix, left[i][0], None if block.diagonal else right[j][0])
        if grid.symmetric and i != j:
            tasks[name, j, i] = (np.transpose, (name, i, j))
    like = np.empty((0, 0)) if is_sparse(grid.left._meta) else grid.left
    meta = da.utils.meta_from_array(like, dtype=FLOAT_TYPES[grid.keywords["precision"]])
    return array_of(name, tasks, [grid.left, grid.right], (grid.left.chunks[0], grid.right.chunks[0]), meta)


def top_k(x: Any, k: int, y: Any = None, *, block_size: int | None = None, **keywords: Unpack[AllKeywords]) -> Any:
    """`corr.top_k`, reduced on the workers. It runs at once and returns NumPy arrays.

    >>> x = da.from_array(np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]]), chunks=2)
    >>> corr.dask.top_k(x, 1)["col"]
    array([2, 0, 0])
    """
    return _select(x, y, dict(top_k=operator.index(k), **keywords), block_size)


def pairs(x: Any, y: Any = None, *, block_size: int | None = None, **keywords: Unpack[AllKeywords]) -> Any:
    """`corr.pairs`, reduced on the workers. It runs at once and returns NumPy arrays.

    >>> x = da.from_array(np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]]), chunks=2)
    >>> edges = corr.dask.pairs(x, threshold=0.9)
    >>> edges["row"], edges["col"]
    (array([0]), array([2]))
    """
    return _select(x, y, keywords, block_size)


def summary(
    x: Any,
    what: Summary | Iterable[Summary],
    y: Any = None,
    *,
    block_size: int | None = None,
    **keywords: Unpack[AllKeywords],
) -> Any:
    """`corr.summary`, reduced on the workers. It runs at once and returns NumPy arrays.

    >>> x = da.from_array(np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]]), chunks=2)
    >>> corr.dask.summary(x, ["degree"], threshold=0.9)
    {'degree': array([1., 0., 1.])}
    """
    names = what.split(",") if isinstance(what, str) else [str(name) for name in what]
    arguments = given(dict(summary=names, **keywords))
    grid = make_grid(x, y, arguments, ("summary", "threshold", "sign", "output"), block_size, _SELECTION_SIDE)
    criteria: dict[str, Any] = {name: arguments[name] for name in ("threshold", "sign") if name in arguments}
    summaries = _summary.summarize(grid, names, criteria)
    return _frames.of_variables("pandas", summaries, grid.places[0]) if "output" in arguments else summaries


def _select(x: Any, y: Any, keywords: Mapping[str, Any], block_size: int | None) -> Any:
    selection = given(as_selection(keywords))
    side = _SELECTION_SIDE if selection.keys().isdisjoint(("fdr", "density")) else _MATRIX_SIDE
    grid = make_grid(x, y, selection, _selection.CRITERIA + _selection.FORM, block_size, side)
    return _selection.select(grid, selection)
