"""Gives a run's arrays the form in which they are returned: plain, with pandas' labels, as frames, or sparse."""

from typing import Any

import numpy as np

from corr._libraries import is_instance, optional_module
from corr._names import names_of
from corr._receiver import Axis, Edges, Receiver
from corr._request import Request
from corr._variables import Variables
from corr.errors import UsageError


def check_output(output: Any, keeps: bool) -> None:
    if output not in ("frame", "sparse"):
        raise UsageError(f"output must be 'frame' or 'sparse', not {output!r}")
    if not keeps:
        raise UsageError("output is the form of a returned result, and this one goes to a file; leave it out")


def come_unasked(request: Request) -> bool:
    """Whether the result has labels without being asked: it does for pandas objects."""
    return _is_pandas(request.x) or (request.y is not None and _is_pandas(request.y))


def labelled(receiver: Receiver, request: Request, output: str | None) -> Any:
    """Edges as a dict or whatever `output` asks for. For matrices, r alone or a list of r, n and p."""
    edges = receiver.fields
    if not receiver.labels:
        return edges if edges is not None else receiver.arrays if receiver.tests else receiver.arrays[0]
    to_host = receiver.library.to_host
    if edges is not None and output == "sparse":
        listed_once = request.y is None and request.options.keys().isdisjoint(("top_k", "query"))
        return _sparse({field: to_host(values) for field, values in edges.items()}, receiver.axes, listed_once)

    inputs = (request.x, request.y or request.x)
    rows, columns = (_labels_of(*side, output is not None) for side in zip(inputs, receiver.axes, strict=True))
    family = (request.x.family or inputs[1].family or "pandas") if output is not None else "pandas"
    if edges is not None:
        edges = {field: to_host(values) for field, values in edges.items()}
        for field, labels in (("row", rows), ("col", columns)):
            if labels is not None and field in edges:
                edges[field] = _as_array(labels)[edges[field]]
        return edges if output is None else _table(family, edges, "edge")
    rows, columns = (
        range(axis.size) if labels is None else labels
        for labels, axis in zip((rows, columns), receiver.axes, strict=True)
    )
    frames = [_FRAME_MAKERS[family](to_host(array), rows, columns) for array in receiver.arrays]
    return frames if receiver.tests else frames[0]


def _is_pandas(variables: Variables) -> bool:
    return variables.family == "pandas" and variables.labels is not None


def _labels_of(variables: Variables, axis: Axis, of_any_input: bool) -> Any:
    """Those of the variables that are left, or None where their indices in the result serve."""
    if not (of_any_input or _is_pandas(variables)):
        return None
    if variables.labels is None or isinstance(variables.labels, list):
        return axis.names or (axis.places if len(axis.places) else None)
    return variables.labels[axis.places] if len(axis.places) else variables.labels


def _as_array(labels: Any) -> Any:
    return np.array(labels, object) if isinstance(labels, list) else np.asarray(labels)


def _pairs(count: int, dtype: Any = np.int64) -> tuple[Any, Any]:
    """The rows and columns of the upper triangle."""
    places = np.arange(count, dtype=dtype)
    return np.repeat(places, places[::-1]), np.concatenate([places[row + 1 :] for row in range(count)])


def _pandas_frame(values: Any, rows: Any, columns: Any) -> Any:
    pd = optional_module("pandas", 'output="frame"')
    if values.ndim == 2:
        return pd.DataFrame(values, index=rows, columns=columns, copy=False)
    codes, levels = (rows if isinstance(rows, pd.Index) else pd.Index(rows)).to_flat_index().factorize()
    small = np.min_scalar_type(-len(codes))
    pairs = [codes.astype(small)[places] for places in _pairs(len(codes), small)]
    return pd.Series(values, index=pd.MultiIndex([levels, levels], pairs, names=["row", "col"]), copy=False)


def _polars_frame(values: Any, rows: Any, columns: Any) -> Any:
    if values.ndim == 1:
        row, col = (_as_array(rows)[places] for places in _pairs(len(rows)))
        return _table("polars", {"row": row, "col": col, "value": values}, "pair")
    pl = optional_module("polars", 'output="frame"')
    names = names_of(list(columns))
    first = "variable"
    while first in names:
        first += "_"
    return pl.from_numpy(values, names, orient="row").insert_column(0, pl.Series(first, list(rows)))


def _xarray_frame(values: Any, rows: Any, columns: Any) -> Any:
    xr = optional_module("xarray", 'output="frame"')
    if values.ndim == 1:
        row, col = (("pair", _as_array(rows)[places]) for places in _pairs(len(rows)))
        return xr.DataArray(values, {"row": row, "col": col}, ["pair"])
    first, second = (getattr(labels, "name", None) or "variable" for labels in (rows, columns))
    suffix = "_2" if first == second else ""
    coordinates = _coordinates(rows, first, "") | _coordinates(columns, second, suffix)
    return xr.DataArray(values, coordinates, [first, f"{second}{suffix}"])


def _coordinates(labels: Any, dim: str, suffix: str) -> dict[str, Any]:
    """Variables that were stacked from several dimensions get a coordinate for each."""
    if not is_instance(labels, "pandas", "MultiIndex"):
        return {f"{dim}{suffix}": _as_array(labels)}
    return {
        f"{level}{suffix}": (f"{dim}{suffix}", np.asarray(labels.get_level_values(level))) for level in labels.names
    }


_FRAME_MAKERS = {"pandas": _pandas_frame, "polars": _polars_frame, "xarray": _xarray_frame}


def _table(family: str, columns: dict[str, Any], dim: str) -> Any:
    library = optional_module(family, 'output="frame"')
    if family == "xarray":
        return library.Dataset({name: (dim, values) for name, values in columns.items()})
    if family == "polars":
        return library.DataFrame(
            {name: values.tolist() if values.dtype == object else values for name, values in columns.items()}
        )
    return library.DataFrame(columns, copy=False)


def _sparse(edges: Edges, axes: tuple[Axis, Axis], listed_once: bool) -> Any:
    sparse = optional_module("scipy.sparse", 'output="sparse"')
    row, col = edges.pop("row", None), edges.pop("col", None)
    if row is None or col is None or not edges:
        raise UsageError('output="sparse" needs the fields row, col and a value')
    values = next(iter(edges.values()))
    if listed_once:
        row, col, values = np.concatenate([col, row]), np.concatenate([row, col]), np.tile(values, 2)
    return sparse.csr_array((values, (row, col)), shape=(axes[0].size, axes[1].size))
