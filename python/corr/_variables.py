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


@dataclass(slots=True)
class Reading:
    """The keywords as they apply to one input. It notes those that were asked for."""

    name: str
    keywords: Keywords = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def get(self, keyword: str) -> Any:
        if self.name == "y" and "with_" + keyword in self.keywords:
            keyword = "with_" + keyword
        self.used.add(keyword)
        return self.keywords.get(keyword)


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


def check_by(by: str | None, name: str, choices: tuple[str, str] = ("rows", "columns")) -> None:
    if by is not None and by not in choices:
        advice = "; with_by applies to y alone" if name == "y" else ""
        raise UsageError(f"by must be {choices[0]!r} or {choices[1]!r} for {name}, not {by!r}{advice}")
