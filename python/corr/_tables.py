"""Data frames: pandas, Polars, whatever offers an Arrow stream, and Parquet and Feather files."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from corr import _core
from corr._libraries import NUMPY, is_instance, optional_module
from corr._variables import Reading, Variables, read_array
from corr.errors import InputError, UsageError

PARQUET_EXTENSIONS = (".parquet", ".pq", ".parq")
FEATHER_EXTENSIONS = (".feather", ".arrow", ".ipc")

# Up to this many cells, letting pandas join its blocks into one array is quicker than asking whether it has to.
_FEW_CELLS = 2**18


class Field(NamedTuple):
    label: Any
    holds: str
    # None unless it holds numbers.
    column: _core.Column | None


def read_series(series: Any, reading: Reading) -> Variables:
    reading.by()
    variables = read_pandas(series.to_frame(), Reading(reading.name, is_companion=reading.is_companion))
    variables.is_series = True
    return variables


def read_pandas(frame: Any, reading: Reading) -> Variables:
    from pandas.api.types import is_numeric_dtype

    by = reading.by() or "columns"
    index = _index_column(frame.columns, reading, is_labelled=True)
    dtypes = set(frame.dtypes)
    unfit = {dtype for dtype in dtypes if dtype.kind == "c" or not (dtype.kind == "b" or is_numeric_dtype(dtype))}
    reading.get("numeric_only")
    if index is None and not unfit and len(dtypes) == 1 and _is_one_array(frame, *dtypes):
        variables = read_array(frame.to_numpy(), reading.name, by)
        columns, rows = frame.columns, frame.index
    else:
        # The public ways to a column make a Series of it, which takes longer than correlating a short one.
        fields = [
            Field(label, str(values.dtype), None if values.dtype in unfit else _column_of_pandas(values))
            for label, values in zip(frame.columns, frame._iter_column_arrays(), strict=True)
        ]
        columns = frame.columns
        if reading.name == "regress":
            fields = _with_indicators(fields, index, lambda place: _words_of_pandas(frame.iloc[:, place]))
            columns = np.fromiter((field.label for field in fields), object)
        kept = _numeric_places(fields, index, reading)
        variables = _read_fields([fields[place] for place in kept], reading.name, by)
        columns = columns if len(kept) == len(fields) else columns[kept]
        rows = frame.index if index is None else frame[[index]].set_index(index).index
    variables.family = "pandas"
    variables.labels, variables.observations = (columns, rows) if by == "columns" else (rows, columns)
    return variables


def read_polars(frame: Any, reading: Reading) -> Variables:
    if is_instance(frame, "polars", "Series"):
        reading.by()
        frame, reading = frame.to_frame(), Reading(reading.name, is_companion=reading.is_companion)
    # One column at a time, since a whole frame is copied for export if its columns are chunked differently.
    fields = [
        Field(*_core.arrow_fields(series.__arrow_c_stream__())[0])
        if series.dtype.is_numeric() or str(series.dtype) in ("Boolean", "Null")
        else Field(series.name, str(series.dtype), None)
        for series in frame.get_columns()
    ]
    index = _index_column(frame.columns, reading)
    if reading.name == "regress":
        fields = _with_indicators(fields, index, lambda place: frame.to_series(place).to_list())
    variables = _read_table(fields, index, None if index is None else frame[index].to_numpy(), reading)
    variables.family = "polars"
    return variables


def read_arrow(stream: Any, reading: Reading) -> Variables:
    index = rows = None
    if is_instance(stream, "pyarrow", "ChunkedArray"):
        reading.by()
        reading = Reading(reading.name)
    elif reading.get("index") is not None or is_instance(stream, "pyarrow", "Table"):
        stream = optional_module("pyarrow", "index, for an Arrow stream,").table(stream)
        index, stream = _index_of_arrow(stream, reading)
        rows = None if index is None else stream.column(index).to_numpy()
    fields = [Field(*field) for field in _core.arrow_fields(stream.__arrow_c_stream__())]
    if reading.name == "regress" and is_instance(stream, "pyarrow", "Table"):
        fields = _with_indicators(fields, index, lambda place: stream.column(place).to_pylist())
    return _read_table(fields, index, rows, reading)


def read_words(words: list[str], name: str) -> Variables:
    """One regressor, such as each sample's batch."""
    return _read_fields(_with_indicators([Field(name, "text", None)], None, lambda _: words), name, "rows")


def read_arrow_file(path: str, reading: Reading) -> Variables:
    arrow = optional_module("pyarrow", path)
    is_parquet = path.lower().rstrip("/").endswith(PARQUET_EXTENSIONS)
    reader = optional_module("pyarrow.parquet" if is_parquet else "pyarrow.feather", path)
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file or directory")
    try:
        # Buffering would hold the whole Parquet file beside its decoded columns.
        table = reader.read_table(os.path.abspath(path), **({"pre_buffer": False} if is_parquet else {}))
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as {'Parquet' if is_parquet else 'Feather'}: {error}") from None
    return read_arrow(table, reading)


def _index_column(labels: Any, reading: Reading, *, is_labelled: bool = False) -> Any:
    """The column that `index` names. Of two inputs, one that has labels already need not have that column."""
    was_used = "index" in reading.used
    index = reading.get("index")
    if index is None or index in labels:
        return index
    if reading.is_companion:
        return None
    if is_labelled and "with_index" not in reading.used:
        if not was_used:
            reading.used.discard("index")
        return None
    raise UsageError(f"index is {index!r}, but {reading.name} has no such column; it has {_listed(map(repr, labels))}")


def _index_of_arrow(table: Any, reading: Reading) -> tuple[str | None, Any]:
    """pandas stores a frame's index as columns, which are no variables. Returns the index, and the table to read."""
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    stored = [name for name in stored if name in table.column_names]
    index = _index_column(table.column_names, reading, is_labelled=bool(stored))
    if index is None and len(stored) > 1:
        index, levels = stored[0], table.select(stored).to_pandas(ignore_metadata=True).itertuples(index=False)
        names = [["_".join(map(str, level)) for level in levels]]
        table = table.set_column(table.column_names.index(index), index, names)
    elif index is None and stored:
        index = stored[0]
    return index, table.drop_columns([name for name in stored if name != index])


def _is_one_array(frame: Any, dtype: Any) -> bool:
    if not isinstance(dtype, np.dtype):
        return False
    if frame.size <= _FEW_CELLS:
        return True
    # Two calls give the same memory only if neither has copied.
    top = frame.iloc[:1]
    return bool(np.may_share_memory(top.to_numpy(), top.to_numpy()))


def _column_of_pandas(values: Any) -> _core.Column | None:
    if isinstance(values, np.ndarray):
        return _core.array_column(NUMPY.readable(values, "a column")[0])
    if hasattr(values, "_mask"):
        return _core.array_column(values._data, values._mask)
    if hasattr(values.dtype, "pyarrow_dtype"):
        return _core.arrow_fields(values.__arrow_array__().__arrow_c_stream__())[0][2]
    dense = np.asarray(values)
    return _column_of_pandas(dense if dense.dtype.kind in "biuf" else values.to_numpy(np.float64, na_value=np.nan))


def _words_of_pandas(series: Any) -> list[Any]:
    """The categories of a column are words whatever their type."""
    values = series.astype(str) if series.dtype == "category" else series
    return [value if is_there else None for value, is_there in zip(values, series.notna(), strict=True)]


def _with_indicators(fields: list[Field], index: Any, values_at: Callable[[int], list[Any]]) -> list[Field]:
    """Turns a column of words into one for each word. All keep its name, by which they are then chosen together."""
    all_fields = []
    for place, field in enumerate(fields):
        values = [] if field.column is not None or field.label == index else values_at(place)
        if not values or not all(value is None or isinstance(value, str) for value in values):
            all_fields.append(field)
            continue
        words = np.array(values, object)
        gaps = np.array([word is None for word in values])
        for word in dict.fromkeys(words[~gaps]):
            all_fields.append(Field(field.label, "numbers", _core.array_column(words == word, gaps)))
    return all_fields


def _numeric_places(fields: Sequence[Field], index: Any, reading: Reading) -> list[int]:
    places = [place for place, field in enumerate(fields) if index is None or field.label != index]
    unfit = [f"{fields[place].label!r} ({fields[place].holds})" for place in places if fields[place].column is None]
    if not reading.get("numeric_only") and unfit:
        advice = "drop them" if reading.is_companion else "leave them out with numeric_only=True"
        raise InputError(
            f"{reading.name} has columns that are not real numbers: {_listed(unfit)}; "
            f"convert them, name one as index=, or {advice}"
        )
    return [place for place in places if fields[place].column is not None]


def _read_table(fields: Sequence[Field], index: str | None, rows: Any, reading: Reading) -> Variables:
    by = reading.by() or "columns"
    fields = [fields[place] for place in _numeric_places(fields, index, reading)]
    variables = _read_fields(fields, reading.name, by)
    columns = [field.label for field in fields]
    variables.labels, variables.observations = (columns, rows) if by == "columns" else (rows, columns)
    return variables


def _read_fields(fields: Sequence[Field], name: str, by: str) -> Variables:
    columns = [field.column for field in fields if field.column is not None]
    if not columns:
        raise InputError(f"{name} has no column of numbers")
    return Variables(
        lambda variables, observations: _core.table_source(columns, by == "rows", name, variables, observations)
    )


def _listed(texts: Any, most: int = 5) -> str:
    texts = list(texts)
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")
