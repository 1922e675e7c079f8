"""Tells what kind of input an object is, and reads it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corr import _core, _scientific, _sparse, _tables
from corr._keywords import is_path, path_of
from corr._libraries import FLOAT_TYPES, NUMPY, is_instance
from corr._variables import Reading, Variables, read_array


class Dataset:
    """What `corr.read` returns: variables in rows, which every function takes as an input.

    Arrays and sparse data stay in their files, or sparse, until ``np.asarray`` asks for the values.
    """

    def __init__(self, source: _core.Source, origin: Variables, options: dict[str, object]) -> None:
        self._source = source
        self._origin = origin
        # They hold the arrays that the source reads.
        self._options = options

    @property
    def shape(self) -> tuple[int, int]:
        """Variables by observations."""
        return self._source.info.rows, self._source.info.columns

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of ``np.asarray``'s result: float32 where that loses nothing."""
        return np.dtype(FLOAT_TYPES[self._source.info.type])

    @property
    def variables(self) -> list[str] | None:
        """Their names, if they have any."""
        return self._source.info.variable_names or None

    @property
    def observations(self) -> list[str] | None:
        """Their names, if they have any."""
        return self._source.info.observation_names or None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a Dataset's values can only be had as a copy")
        if self._origin.library.gpu is not None:
            raise TypeError("this Dataset's values are on a GPU; take them from the array that it was made of")
        values: NDArray[Any] = NUMPY.empty(self.shape, self.dtype.type)
        self._source.read_rows(0, len(values), values)
        self._source.check_unchanged()
        return values if dtype is None else values.astype(dtype, copy=False)

    def __repr__(self) -> str:
        return f"<corr.Dataset {self._source.info.name}: {self.shape[0]} variables x {self.shape[1]} observations>"


def are_several(x: Any) -> bool:
    """Whether it is a list of inputs, rather than of one input's rows."""
    if not isinstance(x, list | tuple) or not x:
        return False
    return is_path(x[0]) or len(getattr(x[0], "shape", ())) > 1


def read_input(x: Any, reading: Reading) -> Variables:
    if type(x) is np.ndarray:
        return read_array(x, reading.name, reading.by(), NUMPY)
    if is_instance(x, "pandas", "DataFrame"):
        return _tables.read_pandas(x, reading)
    if is_instance(x, "pandas", "Series"):
        return _tables.read_series(x, reading)
    if is_path(x):
        return _read_path(path_of(x), reading)
    if isinstance(x, Dataset):
        return Variables(x._source, x._origin.library, x._origin.family, owner=x)
    if isinstance(x, Variables):
        return x
    if is_instance(x, "xarray", "DataArray"):
        return _scientific.read_xarray(x, reading)
    if hasattr(x, "__arrow_c_stream__"):
        if is_instance(x, "polars", "DataFrame") or is_instance(x, "polars", "Series"):
            # A Series of arrays is a matrix.
            if not is_instance(getattr(x, "dtype", None), "polars", "Array"):
                return _tables.read_polars(x, reading)
        else:
            return _tables.read_arrow(x, reading)
    if is_instance(x, "nibabel.dataobj_images", "DataobjImage"):
        return _scientific.read_image(x, reading.name)
    if is_instance(x, "anndata", "AnnData"):
        return _sparse.read_anndata(x, reading)
    by = reading.by()
    if _sparse.is_sparse(x):
        return _sparse.read_sparse(x, reading.name, by)
    return read_array(x, reading.name, "columns" if by is None and hasattr(type(x), "columns") else by)


def _read_path(path: str, reading: Reading) -> Variables:
    by_pyarrow = _tables.PARQUET_EXTENSIONS + _tables.FEATHER_EXTENSIONS
    if path.lower().rstrip("/").endswith(by_pyarrow):
        return _tables.read_arrow_file(path, reading)
    return Variables(path)
