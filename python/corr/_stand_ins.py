"""What stands in for a LIST, and for the files of a mask, of weights and of regressors."""

from typing import Any

import numpy as np

from corr import _core, _tables
from corr._inputs import read_input
from corr._keywords import Keywords, is_path
from corr._libraries import NUMPY, is_instance, library_of
from corr._variables import Reading, Variables, read_array
from corr.errors import UsageError

LISTS_OF_VARIABLES = ("variables", "with_variables", "query")


def read_companion(name: str, value: Any, keywords: Keywords) -> Variables:
    """`name` is the keyword whose value it is."""
    if (library := library_of(value)) is not NUMPY:
        value = library.to_host(library.readable(value, name)[0])
    if name == "regress" and isinstance(value, list | tuple | np.ndarray) and _are_words(value):
        return _tables.read_words(list(value), name)
    if not name.endswith("mask"):
        # The library finds the observations down a table's rows.
        reading = {"by": "rows", "index": keywords.get("index")}
        return read_input(value, Reading(name, reading, is_companion=True))
    if is_path(value) or is_instance(value, "nibabel.dataobj_images", "DataobjImage"):
        return read_input(value, Reading(name))
    # An image's array has i first, and the library's has it last.
    return read_array(NUMPY.readable(value, name)[0].T, name, None)


def with_truth_values_as_names(name: str, value: Any, variables: Variables) -> Any:
    """Where a LIST is expected, an array of truth values picks its entries."""
    if library_of(value) is not NUMPY:
        value = value.tolist()
    if not hasattr(value, "__len__") or not isinstance(next(iter(value), None), bool | np.bool_):
        return value
    labels = _labels(name, variables)
    if len(labels) != len(value):
        raise UsageError(f"{name} has {len(value)} truth values, but there are {len(labels)} to choose from")
    return [label for label, chosen in zip(labels, value, strict=True) if chosen]


def _are_words(values: Any) -> bool:
    return getattr(values, "ndim", 1) == 1 and len(values) > 0 and all(isinstance(value, str) for value in values)


def _labels(name: str, variables: Variables) -> Any:
    of_variables = name in LISTS_OF_VARIABLES
    labels = variables.labels if of_variables else variables.observations
    if labels is not None:
        return labels
    if isinstance(variables.data, str):
        raise UsageError(f"{name} cannot pick from a path by truth values; open the file with corr.read first")
    info = (variables.data if isinstance(variables.data, _core.Source) else variables.data([], [])).info
    return (
        (info.variable_names or range(info.rows)) if of_variables else (info.observation_names or range(info.columns))
    )
