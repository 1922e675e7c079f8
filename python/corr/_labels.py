"""Gives results the labels of pandas inputs."""

from typing import Any

import numpy as np

from corr._jobs import Edges
from corr._libraries import NUMPY, NumPy
from corr._variables import Variables


def label_matrix(matrix: Any, x: Variables, y: Variables | None) -> Any:
    partners = x if y is None else y
    if x.labels is None and partners.labels is None:
        return matrix
    import pandas as pd

    if matrix.ndim == 2:
        return pd.DataFrame(np.asarray(matrix), index=x.labels, columns=partners.labels, copy=False)
    codes, levels = x.labels.to_flat_index().factorize()
    codes = codes.astype(np.min_scalar_type(-len(codes)))
    rows = np.repeat(codes, np.arange(len(codes))[::-1])
    columns = np.concatenate([codes[row + 1 :] for row in range(len(codes))])
    index = pd.MultiIndex([levels, levels], [rows, columns], names=["row", "col"])
    return pd.Series(np.asarray(matrix), index=index, copy=False)


def edge_library(x: Variables, y: Variables | None) -> NumPy:
    """Only NumPy's arrays can hold labels."""
    return x.library if y is None or y.labels is None else NUMPY


def label_edges(edges: Edges, x: Variables, y: Variables | None) -> dict[str, Any]:
    partners = x if y is None else y
    sides = {"row": x.labels, "col": partners.labels}
    return edges | {field: labels.to_numpy()[edges[field]] for field, labels in sides.items() if labels is not None}
