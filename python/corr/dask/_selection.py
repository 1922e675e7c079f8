"""Edges across blocks. Each criterion is decided alone, and what passes all of them is kept."""

from typing import Any

import dask

from corr import _core, _frames, _jobs
from corr._edges import Edges, as_sparse, with_fields
from corr._keywords import Keywords
from corr.dask import _density, _fdr, _lists
from corr.dask._grid import Grid, fold

CRITERIA = ("top_k", "threshold", "fdr", "density", "max_p", "sign")
FORM = ("distance", "fields", "output")


def select(grid: Grid, selection: Keywords) -> Any:
    sign = selection["sign"]
    lists = []
    if "top_k" in selection:
        lists.append(_top_k(grid, selection))
    if "density" in selection:
        lists.append(_density.densest(grid, float(selection["density"]), sign))
    if "fdr" in selection:
        lists.append(_fdr.significant(grid, selection))
    edges = _lists.passing(lists[0], selection) if lists else _listed(grid, selection)
    for passed in lists[1:]:
        edges = _lists.among(edges, passed, grid.right.shape[0], symmetric=grid.symmetric)
    if "n" in edges and (warning := _core.warning_of_short_overlaps(edges["n"], grid.observations)):
        _jobs.warn([warning])
    return _in_form(edges, grid, selection)


def _listed(grid: Grid, selection: Keywords) -> Edges:
    criteria = {name: selection[name] for name in CRITERIA if name in selection}
    bands = grid.bands(lambda block: grid.submit(block.edges, block, criteria))
    return _lists.concatenate(dask.compute(*(fold(_lists.by_row, band) for band in bands if band)))


def _top_k(grid: Grid, selection: Keywords) -> Edges:
    # Without max_p: a partner that fails it must still keep a weaker one, of another block, out of the list.
    criteria = {name: selection[name] for name in ("top_k", "threshold", "sign") if name in selection}
    bands = grid.bands(lambda block: grid.submit(block.edges, block, criteria), both_triangles=True)
    merged = (fold(_lists.top_of_each_row, band, selection["top_k"], selection["sign"]) for band in bands if band)
    return _lists.concatenate(dask.compute(*merged))


def _in_form(edges: Edges, grid: Grid, selection: Keywords) -> Any:
    fields = selection.get("fields")
    if selection.get("distance"):
        edges["weight"] = 1 - edges[_lists.value_field(edges)]
        fields = fields or ("row", "col", "weight")
    if fields:
        edges = with_fields(edges, fields.split(",") if isinstance(fields, str) else list(fields))
    if selection.get("output") == "sparse":
        listed_once = grid.symmetric and "top_k" not in selection
        shape = grid.left.shape[0], grid.right.shape[0]
        return as_sparse(edges, shape, listed_once=listed_once, fields_were_chosen=bool(fields))
    if "output" not in selection:
        return edges
    for field, places in zip(("row", "col"), grid.places, strict=True):
        if field in edges:
            edges[field] = _frames.as_array(places)[edges[field]]
    return _frames.of_columns("pandas", edges, "edge")
