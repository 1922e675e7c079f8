"""Labelled matrices and tables, in pandas, Polars or xarray. Labels are a pandas index, an array, a list or a range."""

from typing import Any

import numpy as np

from corr._libraries import is_instance, optional_module
from corr._names import names_of


def library_named(family: str) -> Any:
    return optional_module(family, 'output="frame"')


def of_matrix(family: str, values: Any, rows: Any, columns: Any) -> Any:
    """1-D values are the upper triangle."""
    return {"pandas": _pandas_matrix, "polars": _polars_matrix, "xarray": _xarray_matrix}[family](values, rows, columns)


def of_columns(family: str, columns: dict[str, Any], dim: str) -> Any:
    library = library_named(family)
    if family == "xarray":
        return library.Dataset({name: (dim, values) for name, values in columns.items()})
    if family == "polars":
        return library.DataFrame({name: _for_polars(values) for name, values in columns.items()})
    return library.DataFrame(columns, copy=False)


def of_variables(family: str, columns: dict[str, Any], labels: Any) -> Any:
    """A table with a row for each variable."""
    if family == "polars":
        return of_columns(family, {"variable": as_array(labels)} | columns, "")
    dim = getattr(labels, "name", None) or "variable"
    table = of_columns(family, columns, dim)
    return table.set_axis(labels) if family == "pandas" else table.assign_coords(_coordinates(labels, dim, ""))


def as_array(labels: Any) -> Any:
    return np.array(labels, object) if isinstance(labels, list) else np.asarray(labels)


def as_index(labels: Any) -> Any:
    pd = library_named("pandas")
    return labels if isinstance(labels, pd.Index) else pd.Index(labels)


def index_of_pairs(labels: Any) -> Any:
    codes, levels = as_index(labels).to_flat_index().factorize()
    small = np.min_scalar_type(-len(codes))
    pairs = [codes.astype(small)[places] for places in _pairs(len(codes), small)]
    return library_named("pandas").MultiIndex([levels, levels], pairs, names=["row", "col"])


def labels_of_pairs(labels: Any) -> dict[str, Any]:
    row, col = (as_array(labels)[places] for places in _pairs(len(labels)))
    return {"row": row, "col": col}


def with_first_column(frame: Any, name: str, labels: Any) -> Any:
    """For Polars, which has no index, and no two columns of one name."""
    while name in frame.columns:
        name += "_"
    return frame.insert_column(0, library_named("polars").Series(name, _for_polars(as_array(labels))))


def xarray_axes(rows: Any, columns: Any, *, upper: bool) -> tuple[dict[str, Any], list[str]]:
    """The coordinates and the dimensions of one matrix."""
    if upper:
        return {name: ("pair", labels) for name, labels in labels_of_pairs(rows).items()}, ["pair"]
    first, second = (getattr(labels, "name", None) or "variable" for labels in (rows, columns))
    coordinates = _coordinates(rows, first, "")
    suffix = "" if coordinates.keys().isdisjoint(_coordinates(columns, second, "")) and first != second else "_2"
    return coordinates | _coordinates(columns, second, suffix), [first, f"{second}{suffix}"]


def _for_polars(values: Any) -> Any:
    return values.tolist() if values.dtype == object else values


def _pairs(count: int, dtype: Any = np.int64) -> tuple[Any, Any]:
    """The rows and columns of the upper triangle."""
    places = np.arange(count, dtype=dtype)
    return np.repeat(places, places[::-1]), np.concatenate([places[row + 1 :] for row in range(count)])


def _pandas_matrix(values: Any, rows: Any, columns: Any) -> Any:
    pd = library_named("pandas")
    if values.ndim == 1:
        return pd.Series(values, index=index_of_pairs(rows), copy=False)
    return pd.DataFrame(values, index=rows, columns=columns, copy=False)


def _polars_matrix(values: Any, rows: Any, columns: Any) -> Any:
    if values.ndim == 1:
        return of_columns("polars", labels_of_pairs(rows) | {"value": values}, "pair")
    frame = library_named("polars").from_numpy(values, names_of(list(columns)), orient="row")
    return with_first_column(frame, "variable", rows)


def _xarray_matrix(values: Any, rows: Any, columns: Any) -> Any:
    return library_named("xarray").DataArray(values, *xarray_axes(rows, columns, upper=values.ndim == 1))


def _coordinates(labels: Any, dim: str, suffix: str) -> dict[str, Any]:
    """Variables that were stacked from several dimensions get a coordinate for each."""
    if not is_instance(labels, "pandas", "MultiIndex"):
        return {f"{dim}{suffix}": as_array(labels)}
    return {
        f"{level}{suffix}": (f"{dim}{suffix}", np.asarray(labels.get_level_values(level))) for level in labels.names
    }
