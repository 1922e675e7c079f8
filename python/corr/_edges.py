"""Lists of edges: their fields, and their form as a sparse matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from corr._libraries import optional_module
from corr.errors import UsageError

Edges = dict[str, Any]

# The library hands over one value for each pair, as r.
_MADE_FROM_R = ("r2", "weight")


def stored_as(fields: Sequence[str]) -> list[str]:
    """The library's arrays that these fields need."""
    return list(dict.fromkeys("r" if field in _MADE_FROM_R else field for field in fields))


def with_fields(stored: Edges, fields: Sequence[str]) -> Edges:
    return {field: stored["r"] ** 2 if field == "r2" else stored.get(field, stored.get("r")) for field in fields}


def as_sparse(edges: Edges, shape: tuple[int, int], *, listed_once: bool, fields_were_chosen: bool) -> Any:
    """Takes arrays in host memory."""
    sparse = optional_module("scipy.sparse", 'output="sparse"')
    others = [values for field, values in edges.items() if field not in ("row", "col")]
    if fields_were_chosen and (len(others), len(edges)) != (1, 3):
        raise UsageError(
            'output="sparse" needs row, col and one value for each pair, as in fields=["row", "col", "r2"]'
        )
    row, col, values = edges["row"], edges["col"], others[0]
    if listed_once:
        row, col, values = np.concatenate([col, row]), np.concatenate([row, col]), np.tile(values, 2)
    return sparse.csr_array((values, (row, col)), shape=shape)
