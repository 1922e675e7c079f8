"""What runs on the workers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corr import _jobs
from corr._edges import Edges
from corr._inputs import read_input
from corr._keywords import Keywords
from corr._libraries import library_of
from corr._sparse import is_sparse
from corr._variables import Reading, Variables
from corr.dask._workers import own_gpu, tell_client
from corr.errors import InputError

# Of a block's warnings only this one is about the run as a whole.
_FALLBACK = "the CPU stood in for the GPU"


@dataclass(frozen=True)
class Block:
    """One block of the result. Its methods take the two panels, and None for the second on the diagonal."""

    place: tuple[int, int]
    first_row: int
    first_column: int
    diagonal: bool
    keywords: Keywords

    def matrix(self, x: Any, y: Any) -> Any:
        return self._run(x, y, {})

    def edges(self, x: Any, y: Any, selection: Keywords) -> Edges:
        """In host memory, with the indices of the whole result."""
        edges = _on_host(self._run(x, y, selection))
        for field, first in ("row", self.first_row), ("col", self.first_column):
            if field in edges:
                edges[field] += first
        return edges

    def summaries(self, x: Any, y: Any, selection: Keywords) -> dict[str, NDArray[np.float64]]:
        return _on_host(self._run(x, y, selection))

    def partners(self, x: Any, y: Any) -> NDArray[np.float64]:
        """How many each row has that are not NaN."""
        return self.summaries(x, y, {"summary": "degree"})["degree"]

    def family(self, x: Any, y: Any) -> int:
        """How many pairs it has that are not NaN."""
        return int(self.partners(x, y).sum()) // (2 if self.diagonal else 1)

    def _run(self, x: Any, y: Any, more: Keywords) -> Any:
        keywords = self.keywords | more | {"quiet": True}
        if keywords.get("device") != "cpu":
            keywords["gpu"] = own_gpu()
        if "within" in keywords and y is not None:
            # Each panel counts its variables from 0, so their distances have to come from positions.
            x, y = _placed(x, "x", self.first_row), _placed(y, "y", self.first_column)
            keywords["within"] = f"{keywords['within']}bp"
        try:
            result, sentences = _jobs.run_quietly(x, y, keywords)
        except InputError as error:
            origin = f"x from variable {self.first_row}" + ("" if y is None else f" and y from {self.first_column}")
            raise InputError(f"in one block, counting {origin}: {error}") from None
        for sentence in sentences:
            if sentence.startswith(_FALLBACK):
                tell_client(sentence)
        return result


def _placed(panel: Any, name: str, first: int) -> Variables:
    variables = read_input(panel, Reading(name))
    variables.amend(lambda source: source.placed(first))
    return variables


def _on_host(arrays: dict[str, Any]) -> dict[str, Any]:
    return {name: library_of(values).to_host(values) for name, values in arrays.items()}


def values_of(panel: Any) -> Any:
    """As a dense array, with NaN for masked cells."""
    panel = panel.toarray() if is_sparse(panel) else panel
    return library_of(panel).readable(panel, "x")[0]


def gaps(panel: Any) -> NDArray[np.bool_]:
    """Which observations some variable of the panel lacks, as one row."""
    values = values_of(panel)
    return ~library_of(values).to_host(np.isfinite(values).all(axis=0, keepdims=True))


def with_gaps(panel: Any, gaps: NDArray[np.bool_]) -> Any:
    if not gaps.any():
        return panel
    values = values_of(panel)
    values = values.astype(np.promote_types(values.dtype, np.float32))
    values[:, library_of(values).from_host(gaps[0])] = np.nan
    return values
