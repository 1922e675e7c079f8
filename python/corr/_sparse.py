"""Sparse matrices of SciPy and CuPy, and AnnData. They reach the library as they are stored."""

import sys
from typing import Any

import numpy as np

from corr import _core
from corr._libraries import NUMPY
from corr._variables import GENES_OR_CELLS, Reading, Variables, read_array
from corr.errors import InputError, UsageError

_CUPY = "cupyx.scipy.sparse"


def is_sparse(x: Any) -> bool:
    return any(module in sys.modules and sys.modules[module].issparse(x) for module in ("scipy.sparse", _CUPY))


def read_sparse(matrix: Any, name: str, by: str | None) -> Variables:
    if matrix.ndim > 2:
        raise InputError(f"{name} is sparse and has {matrix.ndim} dimensions; pass a list of its matrices")
    if matrix.ndim == 1:
        matrix, by = matrix.tocoo().reshape(1, -1), None
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsr()
    (rows, columns), column_major = matrix.shape, matrix.format == "csc"
    on_gpu = not isinstance(matrix.data, np.ndarray)
    stored = [array.get() if on_gpu else array for array in (matrix.data, matrix.indices, matrix.indptr)]
    values, indices, starts = (_plain(NUMPY.readable(array, name)[0]) for array in stored)
    if values.shape != indices.shape or values.ndim != 1 or starts.shape != (matrix.shape[column_major] + 1,):
        raise InputError(f"{name} has data, indices and indptr whose lengths do not fit its shape; make it again")
    if by == "columns":
        rows, columns, column_major = columns, rows, not column_major

    def make_source(variables: list[str], observations: list[str]) -> _core.Source:
        return _core.sparse_source(
            (values, indices, starts), rows, columns, column_major, name, variables, observations
        )

    return Variables(make_source, goes_with_any_place=on_gpu)


def read_anndata(data: Any, reading: Reading) -> Variables:
    of_cells = reading.by(GENES_OR_CELLS) == "cells"
    matrix = _matrix_of(data, reading.get("layer"), reading.name)
    by = "rows" if of_cells else "columns"
    variables = read_sparse(matrix, reading.name, by) if is_sparse(matrix) else read_array(matrix, reading.name, by)
    genes, cells = data.var_names, data.obs_names
    variables.labels, variables.observations = (cells, genes) if of_cells else (genes, cells)
    if of_cells:
        variables.amend(lambda source: source.amended(source.info.float64_array, variables_are_cells=True))
    return variables


def _matrix_of(data: Any, layer: str | None, name: str) -> Any:
    layers = [key for key in data.layers if key is not None]
    if layer is not None and layer not in layers:
        raise UsageError(f"{name} has no layer {layer!r}; it has {', '.join(map(repr, layers)) or 'none'}")
    matrix = data.X if layer is None else data.layers[layer]
    if matrix is None:
        raise InputError(f"{name} has no X; choose one of its layers with layer=")
    # Those of an AnnData that is backed by its file.
    return matrix.to_memory() if hasattr(matrix, "to_memory") else matrix


def _plain(array: Any) -> Any:
    dtype = np.dtype(np.float32) if array.dtype == np.float16 else array.dtype.newbyteorder("=")
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])
