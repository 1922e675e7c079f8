"""Keywords are the library's options by name. This module only puts Python's values as the library reads them."""

import difflib
import numbers
import operator
import os
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from corr import _core
from corr._libraries import NUMPY, library_of
from corr._names import name_of
from corr.errors import UsageError

Keywords = dict[str, Any]


class Option(NamedTuple):
    """A row of the table of options; see corr/option_table.hpp."""

    name: str
    step: str
    takes: str
    placeholder: str
    help: str
    implied: str


# The two inputs are arguments rather than keywords.
OPTIONS = {row[0]: Option(*row) for row in _core.request_options if row[0] not in ("input", "with")}
RESOURCES = {row[0]: Option(*row) for row in _core.resource_options}

_OWN_ROWS = [
    Option("index", "read", "value", "COLUMN", "Frames and Parquet: the column that names the rows", ""),
    Option("numeric_only", "read", "nothing", "", "Frames and Parquet: leave out the columns of dates and words", ""),
    Option("dim", "read", "value", "NAME", "xarray: the dimension of the observations", ""),
    Option("output", "result", "value", "frame|sparse", "A labelled result, or edges as a SciPy CSR array", ""),
    Option("dry_run", "checks", "nothing", "", "Return the plan as a dict, and compute nothing", ""),
    Option("quiet", "checks", "nothing", "", "Show no progress bar", ""),
]
# Those that the package acts on by itself.
OWN = {option.name: option for option in _OWN_ROWS} | {
    f"with_{option.name}": option._replace(name=f"with_{option.name}", help="")
    for option in _OWN_ROWS
    if option.step == "read"
}
ALL = OPTIONS | OWN | RESOURCES

_HUGE = 2**62


def given(keywords: Mapping[str, Any]) -> Keywords:
    """Without those that are None, which means the default. A name that is no keyword is refused."""
    if not keywords.keys() <= ALL.keys():
        name = next(name for name in keywords if name not in ALL)
        advice = "".join(f"; did you mean {close!r}?" for close in difflib.get_close_matches(name, ALL, 1))
        raise TypeError(f"corr got an unexpected keyword argument {name!r}{advice}")
    return {name: value for name, value in keywords.items() if value is not None}


def as_selection(keywords: Mapping[str, Any]) -> Keywords:
    """With a sign, so that the library refuses a call without a criterion rather than giving it a matrix."""
    return {**keywords, "sign": keywords.get("sign") or "both"}


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def path_of(value: Any) -> str:
    path = os.path.expanduser(os.fsdecode(value))
    if "\0" in path:
        raise UsageError(f"a path cannot hold a null character, as {path!r} does")
    return path


def as_typed(option: Option, value: Any) -> str | list[str] | None:
    """The value as it would be typed after the flag, or None for a flag that would be left out."""
    if option.takes == "nothing":
        return "yes" if value else None
    if option.takes == "path":
        if not is_path(value):
            raise TypeError(f"{option.name} must be a path, not {type(value).__name__}")
        return path_of(value)
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return (option.implied or "yes") if value else "no" if "no" in option.placeholder.split("|") else None
    if option.takes == "list":
        return _as_list(option, value)
    if option.placeholder == "MxN":
        return "x".join(map(str, value))
    if option.placeholder in ("N", "K") or isinstance(value, numbers.Integral):
        # Python's integers are unbounded; the library treats all huge ones alike.
        return str(max(-_HUGE, min(operator.index(value), _HUGE)))
    return repr(float(value)) if hasattr(value, "__float__") else str(value)


def _as_list(option: Option, value: Any) -> list[str]:
    if isinstance(value, os.PathLike):
        return ["@" + path_of(value)]
    if library_of(value) is not NUMPY:
        value = value.tolist()
    if not isinstance(value, Iterable):
        return [name_of(value)]
    items = [name_of(item) for item in value]
    if not items and option.step != "read":
        raise UsageError(f"{option.name} is empty; name at least one, or leave it out")
    return items


def manual() -> str:
    """Every keyword with its line of help, for docstrings."""
    steps = ["read", "prepare", "statistic", "function", "result", "machine", "checks"]
    lines = []
    for option in sorted(ALL.values(), key=lambda option: steps.index(option.step)):
        if option.help:
            line = f"{option.name}={option.placeholder or True}: {option.help}"
            lines += textwrap.wrap(line, 116, initial_indent=" " * 8, subsequent_indent=" " * 12)
    return "\n".join(lines)
