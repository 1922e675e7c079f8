"""Joins and thins out lists of edges in host memory. Strengths and orders are the library's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corr import _core
from corr._edges import Edges
from corr._keywords import Keywords


def concatenate(parts: Sequence[Edges]) -> Edges:
    return {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}


def take(edges: Edges, which: NDArray[Any]) -> Edges:
    return {field: column[which] for field, column in edges.items()}


def by_row(parts: Sequence[Edges]) -> Edges:
    """For the lists of blocks that are given from left to right."""
    edges = concatenate(parts)
    return take(edges, np.argsort(edges["row"], kind="stable"))


def top_of_each_row(parts: Sequence[Edges], k: int, sign: str) -> Edges:
    edges = concatenate(parts)
    k = min(k, len(edges["row"]))
    return take(edges, _core.top_k_places(edges["row"], edges["col"], strengths(edges, sign), k))


def strongest(parts: Sequence[Edges], count: int, sign: str) -> Edges:
    edges = concatenate(parts)
    return take(edges, _core.strongest_places(edges["row"], edges["col"], strengths(edges, sign), count))


def strengths(edges: Edges, sign: str) -> NDArray[np.float64]:
    return _core.strengths_of(edges[value_field(edges)], sign)


def value_field(edges: Edges) -> str:
    return "r" if "r" in edges else "weight"


def passing(edges: Edges, selection: Keywords) -> Edges:
    """Those that pass the criteria which each pair decides by itself."""
    kept = strengths(edges, selection["sign"]) >= float(selection.get("threshold", -np.inf))
    if "max_p" in selection:
        kept &= edges["p"] <= float(selection["max_p"])
    return edges if kept.all() else take(edges, kept)


def among(edges: Edges, passed: Edges, width: int, *, symmetric: bool) -> Edges:
    """Those of the edges that have passed, in either direction, with their q-values. `passed` is by row and column."""
    row, col = edges["row"], edges["col"]
    keys = np.minimum(row, col) * width + np.maximum(row, col) if symmetric else row * width + col
    passed_keys = passed["row"] * width + passed["col"]
    kept = np.isin(keys, passed_keys)
    edges = take(edges, kept)
    if "q" in passed:
        edges["q"] = passed["q"][np.searchsorted(passed_keys, keys[kept])]
    return edges
