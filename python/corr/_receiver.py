"""What hears from a run: it makes the arrays that the library fills, and keeps what labelling them will need."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corr import _core
from corr._libraries import FLOAT_TYPES, NumPy, library_of
from corr._progress import ProgressBar
from corr.errors import UsageError

Edges = dict[str, Any]


class Axis(NamedTuple):
    """The variables along one side of a result."""

    size: int
    # Their places in the input; empty if all are there.
    places: NDArray[np.int64]
    names: list[str]


class Receiver:
    """The methods from `warn` to `edges` are those that _core.Call calls."""

    # Each is set on an instance only where a call needs it, which spares small calls the time.
    out: Any = None
    tests = upper = quiet = labels = has_q_values = False
    axes: tuple[Axis, Axis]
    arrays: list[Any]
    fields: Edges | None = None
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
        shape = (rows * (rows - 1) // 2,) if self.upper else (rows, columns)
        if self.out is None:
            self.arrays = [self.library.empty(shape, FLOAT_TYPES[result.precision])]
        elif tuple(self.out.shape) == shape:
            self.arrays = [self.out]
        else:
            raise UsageError(f"out has shape {tuple(self.out.shape)}, but the result has shape {shape}")
        if self.tests:
            self.arrays += [self.library.empty(shape, np.int32), self.library.empty(shape, np.float64)]
        return [self.library.export(array) for array in self.arrays]

    def expect_edges(self, result: _core.ResultInfo) -> None:
        self._note(result)
        self._dtypes: dict[str, Any] = {
            "row": np.int64,
            "col": np.int64,
            "r": FLOAT_TYPES[result.precision],
            "n": np.int32,
        }
        if result.has_p_values:
            self._dtypes["p"] = np.float64
        if self.has_q_values:
            self._dtypes["q"] = np.float64

    def edges(self, count: int) -> dict[str, object]:
        self.fields = {field: self.library.empty((count,), dtype) for field, dtype in self._dtypes.items()}
        return {field: self.library.export(array) for field, array in self.fields.items()}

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

    def _note(self, result: _core.ResultInfo) -> None:
        if self.labels:
            self.axes = _axis(result.rows), _axis(result.columns)


def _axis(info: _core.SourceInfo) -> Axis:
    return Axis(info.rows, np.frombuffer(info.variable_indices, np.int64), info.variable_names)
