"""What hears from a run: it makes the arrays that the library fills, and keeps what labelling them will need."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corr import _core
from corr._edges import Edges, stored_as, with_fields
from corr._libraries import FLOAT_TYPES, NumPy, library_of
from corr._progress import ProgressBar
from corr.errors import UsageError

# Of the library's edge arrays. That of r has the job's precision.
_EDGE_TYPES: dict[str, type[np.generic]] = {
    "row": np.int64,
    "col": np.int64,
    "n": np.int32,
    "p": np.float64,
    "q": np.float64,
}


class Axis(NamedTuple):
    """The variables along one side of a result, or the observations that its windows were cut from."""

    size: int
    # Their places in the input; empty if all are there, or if that is not known.
    places: NDArray[np.int64]
    names: list[str]


class Receiver:
    """The methods from `warn` to `summary` are those that _core.Call calls."""

    # Each is set on an instance only where a call needs it, which spares small calls the time.
    out: Any = None
    tests = upper = quiet = labels = windows = False
    # The length of the result's first axis, or 0 if it is one matrix.
    members = 0
    axes: tuple[Axis, Axis]
    series: Axis
    arrays: list[Any]
    _bar: ProgressBar | None = None

    def __init__(self, library: NumPy, warnings: list[str]) -> None:
        self.library = library
        self.warnings = warnings

    def warn(self, sentence: str) -> None:
        self.warnings.append(sentence)

    def progress(self, share: float, seconds_gone: float) -> None:
        if not self.quiet:
            self._bar = self._bar or ProgressBar(seconds_gone)
            self._bar.show(share)

    def matrices(self, result: _core.ResultInfo) -> list[object]:
        self._note(result)
        rows, columns = result.shape
        shape: tuple[int, ...] = (rows * (rows - 1) // 2,) if self.upper else (rows, columns)
        self.members = result.members or self.members
        if self.members:
            shape = (self.members, *shape)
        if self.out is None:
            self.arrays = [self.library.empty(shape, FLOAT_TYPES[result.precision])]
        elif tuple(self.out.shape) == shape:
            self.arrays = [self.out]
        else:
            raise UsageError(f"out has shape {tuple(self.out.shape)}, but the result has shape {shape}")
        if self.tests:
            self.arrays += [self.library.empty(shape, np.int32), self.library.empty(shape, np.float64)]
        return [self.library.export(array) for array in self.arrays]

    def expect(self, result: _core.ResultInfo) -> None:
        """Comes before the edges or the summary."""
        self._note(result)
        self._fields = result.fields
        self._types = {name: _EDGE_TYPES.get(name, FLOAT_TYPES[result.precision]) for name in stored_as(self._fields)}
        self._batches: list[Edges] = []

    def edges(self, count: int) -> dict[str, object]:
        """Room for the next so many."""
        self._batches.append({name: self.library.empty((count,), dtype) for name, dtype in self._types.items()})
        return {name: self.library.export(array) for name, array in self._batches[-1].items()}

    def summary(self, rows: int, columns: int) -> object:
        self._summaries = np.empty((columns, rows))
        return self._summaries.T

    def fill(self, out: Any) -> None:
        """Takes the caller's array for the result."""
        library = library_of(out)
        library.check_writable(out)
        dtype = str(out.dtype).removeprefix("torch.")
        if dtype not in ("float32", "float64"):
            raise UsageError(f"out must be float32 or float64, not {dtype}")
        if library.gpu != self.library.gpu:
            raise UsageError("out must be where x is: both in host memory, or both on the same GPU")
        self.library, self.out = library, out

    def finish(self) -> None:
        if self._bar is not None:
            self._bar.clear()

    def all_edges(self) -> Edges:
        if not self._batches:
            self.edges(0)
        stored = self._batches[0]
        if len(self._batches) > 1:
            # Field by field, so that only one is held twice.
            stored = {name: self.library.joined([batch.pop(name) for batch in self._batches]) for name in self._types}
        return with_fields(stored, self._fields)

    def all_summaries(self, names: list[str]) -> dict[str, Any]:
        return {name: self.library.from_host(values) for name, values in zip(names, self._summaries, strict=True)}

    def _note(self, result: _core.ResultInfo) -> None:
        if not self.labels:
            return
        self.axes = _axis(result.rows), _axis(result.columns)
        if self.windows:
            names = result.rows.observation_names or result.columns.observation_names
            self.series = Axis(result.rows.columns, np.empty(0, np.int64), names)


def _axis(info: _core.SourceInfo) -> Axis:
    return Axis(info.rows, np.frombuffer(info.variable_indices, np.int64), info.variable_names)
