"""Cuts the inputs into panels of whole variables, and the result into a grid of blocks."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import dask
import dask.array as da
import numpy as np

from corr import _jobs
from corr._keywords import Keywords
from corr._variables import in_rows
from corr.dask import _filters, _tasks
from corr.dask._graphs import delayed_panels
from corr.errors import InputError, UsageError

_MOST_PANEL_BYTES = 512 * 2**20
# A smaller input is still cut into this many panels, to occupy the cluster, but not into uselessly thin ones.
_PANELS = 16
_LEAST_SIDE = 256
_FAN_IN = 16

# A block's result with these depends on its own two panels alone.
_BLOCK_KEYWORDS = {
    *("observations", "transform", "with_transform", "weights", "half_life", "regress", "regress_columns", "detrend"),
    *("method", "missing", "min_overlap", "max_outliers", "precision", "fisher_z", "adjacency", "power", "distance"),
    *("device", "math", "quiet"),
}
# These say what the panels hold.
_PANEL_KEYWORDS = {"by", "with_by", "variables", "with_variables", *_filters.BY_VALUES}


@dataclass(frozen=True)
class Grid:
    left: Any
    right: Any
    symmetric: bool
    # Those for every block.
    keywords: Keywords
    # How many are left after the preparation.
    observations: int
    # Those of the rows and of the columns in their inputs, from which filters may have dropped some.
    places: tuple[Any, Any]

    def blocks(self, *, both_triangles: bool = False) -> Iterator[_tasks.Block]:
        """Those that hold a pair which is `within` reach."""
        rows, columns = (list(accumulate(side.chunks[0], initial=0)) for side in (self.left, self.right))
        reach = float(self.keywords.get("within", "inf"))
        for i in range(len(rows) - 1):
            for j in range(i if self.symmetric and not both_triangles else 0, len(columns) - 1):
                if max(rows[i] - columns[j + 1], columns[j] - rows[i + 1]) < reach:
                    yield _tasks.Block((i, j), rows[i], columns[j], self.symmetric and i == j, self.keywords)

    def bands(self, task: Callable[[_tasks.Block], Any], *, both_triangles: bool = False) -> list[list[Any]]:
        """The blocks' tasks for each panel of rows, from left to right."""
        bands: list[list[Any]] = [[] for _ in self.left.chunks[0]]
        for block in self.blocks(both_triangles=both_triangles):
            bands[block.place[0]].append(task(block))
        return bands

    def submit(self, task: Callable[..., Any], block: _tasks.Block, *arguments: Any) -> Any:
        """A delayed call of the task with the block's two panels, and then the arguments."""
        i, j = block.place
        left, right = self._panels
        return dask.delayed(task)(left[i], None if block.diagonal else right[j], *arguments)

    @cached_property
    def _panels(self) -> tuple[Any, Any]:
        left = delayed_panels(self.left)
        return left, left if self.symmetric else delayed_panels(self.right)


def make_grid(x: Any, y: Any, keywords: Keywords, own: Sequence[str], block_size: int | None, most_side: int) -> Grid:
    """`own` has the keywords that the caller sees to, because they concern the result as a whole."""
    if block_size is not None and operator.index(block_size) < 1:
        raise UsageError(f"block_size must be at least 1, not {block_size}")
    for_blocks = (_BLOCK_KEYWORDS | {"within"}).difference(own) if own else _BLOCK_KEYWORDS
    _check_keywords(keywords, for_blocks.union(own, _PANEL_KEYWORDS))
    sides = [_in_rows(x, "x", keywords.get("by"))]
    if y is not None:
        sides.append(_in_rows(y, "y", keywords.get("with_by", keywords.get("by"))))
    plan = _rehearse(sides, keywords)

    places: list[Any] = [range(len(side)) for side in sides]

    def keep(side: int, kept: Any) -> None:
        if len(kept) < len(sides[side]):
            sides[side], places[side] = sides[side][kept], np.asarray(places[side])[kept]

    for side, name in enumerate(("variables", "with_variables")):
        if name in keywords:
            keep(side, _filters.listed(len(sides[side]), keywords[name]))
    if not keywords.keys().isdisjoint(_filters.BY_VALUES):
        keep(0, _filters.passing(_panels(sides[0], block_size, most_side), keywords))
    sides = [_panels(side, block_size, most_side) for side in sides]
    if keywords.get("missing") == "complete":
        sides = _with_shared_gaps(sides)
    shared = {name: value for name, value in keywords.items() if name in for_blocks} | {"precision": plan["precision"]}
    return Grid(sides[0], sides[-1], y is None, shared, plan["columns"], (places[0], places[-1]))


def _check_keywords(keywords: Keywords, taken: set[str]) -> None:
    for name, value in keywords.items():
        if name not in taken and value is not False:
            raise UsageError(
                f"this function of corr.dask cannot take {name}: it takes the keywords that apply to one variable or "
                "one pair at a time; leave it out, or use corr's function of the same name"
            )
    if keywords.get("missing") == "complete" and (
        transforms := sorted({"transform", "with_transform"} & keywords.keys())
    ):
        raise UsageError(
            f'corr.dask cannot take {transforms[0]} with missing="complete", since no block sees the gaps that it '
            "makes in the others; transform the array first"
        )


def _rehearse(sides: list[Any], keywords: Keywords) -> Any:
    """Lets the library refuse bad arguments and settle the defaults on the client, before there is a graph."""
    x, *y = (np.broadcast_to(np.ones((), side.dtype), (2, side.shape[1])) for side in sides)
    # Without a second input, the library is to refuse the with_ forms.
    settled = {name for name in _PANEL_KEYWORDS if y or not name.startswith("with_")}
    keywords = {name: value for name, value in keywords.items() if name not in settled}
    if keywords.get("device", "auto") in ("auto", "gpu"):
        keywords["device"] = "cpu"
    plan, _ = _jobs.run_quietly(x, y[0] if y else None, keywords | {"dry_run": True})
    return plan


def fold(combine: Callable[..., Any], parts: Sequence[Any], *arguments: Any) -> Any:
    """Reduces delayed values in a tree, so that no task holds many of them."""
    level = [dask.delayed(combine)(parts[i : i + _FAN_IN], *arguments) for i in range(0, len(parts), _FAN_IN)]
    return level[0] if len(level) == 1 else fold(combine, level, *arguments)


def _in_rows(x: Any, name: str, by: str | None) -> Any:
    if hasattr(x, "columns"):
        raise TypeError(
            f"{name} is a DataFrame, but corr.dask takes arrays: pass {name}.to_dask_array() or {name}.to_numpy(), "
            "with by='columns'"
        )
    array = da.asanyarray(x)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} has dtype {array.dtype}, but must hold real numbers; convert it to floats")
    if np.isnan(array.shape).any():
        array = array.copy().compute_chunk_sizes()
    if array.ndim > 2:
        raise InputError(f"{name} has {array.ndim} dimensions, but corr.dask takes 1 or 2; pass one matrix at a time")
    array = in_rows(array, name, by)
    variables, observations = array.shape
    if variables == 0 or observations == 0:
        raise InputError(f"{name} is empty: it has {variables} variables and {observations} observations")
    return array


def _panels(array: Any, block_size: int | None, most_side: int) -> Any:
    variables, observations = array.shape
    if block_size is None:
        fitting = max(1, _MOST_PANEL_BYTES // (observations * array.dtype.itemsize))
        block_size = min(most_side, fitting, max(_LEAST_SIDE, -(-variables // _PANELS)))
    return array.rechunk((block_size, -1))


def _with_shared_gaps(sides: list[Any]) -> list[Any]:
    """Gives every panel the gaps of all the others, so that each block drops the same observations."""
    incomplete = [
        side.map_blocks(_tasks.gaps, chunks=(1, side.shape[1]), meta=np.empty((0, 0), bool)) for side in sides
    ]
    anywhere = da.concatenate(incomplete).any(axis=0, keepdims=True)
    return [side.map_blocks(_tasks.with_gaps, anywhere, meta=da.utils.meta_from_array(side)) for side in sides]
