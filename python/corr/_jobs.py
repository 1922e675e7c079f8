"""One call of the engine, from variables to unlabelled results. Both the plain and the Dask functions end here."""

import operator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corr import _core, _engines
from corr._libraries import NUMPY, NumPy, library_of
from corr._variables import Variables
from corr.errors import UsageError

Method = Literal["pearson", "spearman", "kendall", "bicor", "cosine", "covariance"]
By = Literal["rows", "columns"]
Missing = Literal["pairwise", "complete", "propagate", "error"]
Precision = Literal["f32", "f64"]
Device = Literal["auto", "gpu", "cpu"]
Math = Literal["auto", "sgemm", "tensor"]
Sign = Literal["both", "positive", "negative"]

Edges = dict[str, NDArray[Any]]

FLOAT_TYPES: dict[str, type[np.generic]] = {"f32": np.float32, "f64": np.float64}


class Options(NamedTuple):
    method: Method
    missing: Missing
    min_overlap: int | None
    precision: Precision
    fisher_z: bool
    device: Device
    math: Math

    def checked(self) -> _core.Options:
        method, missing, min_overlap, precision, fisher_z, device, math = self
        return _core.Options(method, missing, _count(min_overlap), precision, bool(fisher_z), device, math)


class Selection(NamedTuple):
    top_k: int | None
    threshold: float | None
    fdr: float | None
    sign: Sign

    def checked(self) -> _core.Selection:
        if self.top_k is None and self.threshold is None and self.fdr is None:
            raise UsageError("pairs needs a threshold, an fdr or both")
        threshold, fdr = (None if value is None else float(value) for value in (self.threshold, self.fdr))
        return _core.Selection(_count(self.top_k), threshold, fdr, self.sign)


def choose_precision(precision: Precision | None, method: Method, float64: bool) -> Precision:
    if precision is not None:
        return precision
    return "f64" if float64 or method == "covariance" else "f32"


def precision_of_out(out: Any, precision: Precision | None) -> Precision:
    library_of(out).check_writable(out)
    dtype = str(out.dtype).removeprefix("torch.")
    if dtype not in ("float32", "float64"):
        raise UsageError(f"out must be float32 or float64, not {dtype}")
    own: Precision = "f32" if dtype == "float32" else "f64"
    if precision not in (None, own):
        raise UsageError(f"out is {dtype}, but precision is {precision!r}; leave precision out")
    return own


def matrices(
    x: Variables,
    y: Variables | None,
    options: Options,
    *,
    tests: bool = False,
    upper: bool = False,
    out: Any = None,
    gpu: int | None = None,
) -> tuple[list[Any], _core.Report]:
    """r alone, or r, n and p, in x's library."""
    checked = options.checked()
    if upper and y is not None:
        raise UsageError("upper needs a symmetric result, so it cannot be used with y")
    shape = (len(x) * (len(x) - 1) // 2,) if upper else (len(x), len(x if y is None else y))
    library = x.library if out is None else library_of(out)
    if out is None:
        out = library.empty(shape, FLOAT_TYPES[options.precision])
    elif tuple(out.shape) != shape:
        raise UsageError(f"out has shape {tuple(out.shape)}, but the result has shape {shape}")
    elif library.gpu != x.library.gpu:
        raise UsageError("out must be where x is: both in host memory, or both on the same GPU")
    results = [out, library.empty(shape, np.int32), library.empty(shape, np.float64)] if tests else [out]
    r, n, p = map(library.export, results) if tests else (library.export(out), None, None)
    left, right = _export(x), _export(y)
    _, report = _engines.run(_gpu_for(x, gpu), lambda engine: engine.correlate(left, right, r, n, p, upper, checked))
    return results, report


def edges(
    x: Variables,
    y: Variables | None,
    selection: Selection,
    options: Options,
    *,
    library: NumPy = NUMPY,
    gpu: int | None = None,
) -> tuple[Edges, _core.Report]:
    """The selected pairs, as an array of that library for each field."""
    checked, criteria = options.checked(), selection.checked()
    left, right = _export(x), _export(y)
    real = FLOAT_TYPES[options.precision]
    dtypes: dict[str, type[np.generic]] = {"row": np.int64, "col": np.int64, "r": real, "n": np.int32}
    if checked.has_p_values:
        dtypes["p"] = np.float64
    if selection.fdr is not None:
        dtypes["q"] = np.float64

    def select(engine: _core.Engine) -> Edges:
        found = engine.select(left, right, criteria, checked)
        arrays = {field: library.empty((len(found),), dtype) for field, dtype in dtypes.items()}
        engine.split(found, {field: library.export(array) for field, array in arrays.items()})
        return arrays

    return _engines.run(_gpu_for(x, gpu), select)


def _export(variables: Variables | None) -> object:
    return None if variables is None else variables.library.export(variables.values)


def _gpu_for(x: Variables, preferred: int | None) -> int | None:
    return preferred if x.library.gpu is None else x.library.gpu


def _count(value: int | None) -> int | None:
    """Python's integers are unbounded; the engine treats all huge ones alike."""
    return None if value is None else max(-(2**62), min(operator.index(value), 2**62))
