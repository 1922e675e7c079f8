"""An input as the package holds it, and how plain arrays become one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from corr import _core
from corr._keywords import Keywords
from corr._libraries import NUMPY, NumPy, library_of
from corr.errors import InputError, UsageError

# Takes the names of the variables and of the observations; either list may be empty.
MakeSource = Callable[[list[str], list[str]], _core.Source]

ROWS_OR_COLUMNS = ("rows", "columns")
GENES_OR_CELLS = ("genes", "cells")


@dataclass(slots=True)
class Variables:
    # A path, a source that has its names, or the way to make one.
    data: str | _core.Source | MakeSource
    library: NumPy = NUMPY
    # Whose labelled results suit it.
    family: Literal["pandas", "polars", "xarray"] | None = None
    # Each a pandas index, an array, a list or None.
    labels: Any = None
    observations: Any = None
    # Whether a second input is matched to it by the observations' labels, rather than by position.
    joins: bool = True
    # What has to stay alive while it is read.
    owner: object = None
    # The labels of a 3-D array's matrices.
    members: Any = None
    is_series: bool = False
    # Whether the other input may be on a GPU although this one is read on the host.
    goes_with_any_place: bool = False

    def amend(self, change: Callable[[_core.Source], _core.Source]) -> None:
        """Changes the source that will be made."""
        make_source = self.data
        assert callable(make_source)
        self.data = lambda variables, observations: change(make_source(variables, observations))


@dataclass(slots=True)
class Reading:
    """The keywords as they apply to one input. It notes those that were asked for."""

    name: str
    keywords: Keywords = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    has_partner: bool = False
    # Whether it holds weights or regressors, whose words stand for indicators.
    is_companion: bool = False

    def get(self, keyword: str) -> Any:
        keyword = self._own_form(keyword)
        self.used.add(keyword)
        return self.keywords.get(keyword)

    def by(self, choices: tuple[str, str] = ROWS_OR_COLUMNS) -> str | None:
        """Of two inputs, `by` serves those that can take its value."""
        keyword = self._own_form("by")
        by: str | None = self.keywords.get(keyword)
        if by is None:
            return None
        if by not in choices and keyword == "by" and self.has_partner and by in ROWS_OR_COLUMNS + GENES_OR_CELLS:
            return None
        check_by(by, self.name, choices)
        self.used.add(keyword)
        return by

    def _own_form(self, keyword: str) -> str:
        return "with_" + keyword if self.name == "y" and "with_" + keyword in self.keywords else keyword


def read_array(x: Any, name: str, by: str | None, library: NumPy | None = None) -> Variables:
    library = library or library_of(x)
    array, widened = library.readable(x, name)
    array = in_rows(array, name, by)

    def make_source(variables: list[str], observations: list[str]) -> _core.Source:
        source = _core.array_source(library.export(array), name, variables, observations)
        return source.amended(float64_array=False, variables_are_cells=False) if widened else source

    return Variables(make_source, library)


def in_rows(array: Any, name: str, by: str | None) -> Any:
    """A view of the array with one variable in each row."""
    check_by(by, name)
    if array.ndim == 1:
        return array[None, :]
    if array.ndim not in (2, 3):
        raise InputError(f"{name} has {array.ndim} dimensions, but must have 1, 2 or 3; reshape it")
    if array.ndim == 3 and array.shape[0] == 0:
        raise InputError(f"{name} is a stack of no matrices")
    if by != "columns":
        return array
    return array.T if array.ndim == 2 else array.swapaxes(1, 2)


def check_by(by: str | None, name: str, choices: tuple[str, str] = ROWS_OR_COLUMNS) -> None:
    if by is not None and by not in choices:
        raise UsageError(f"by must be {choices[0]!r} or {choices[1]!r} for {name}, not {by!r}")
