"""What runs on the workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corr import _jobs
from corr._keywords import Keywords
from corr._libraries import library_of
from corr._receiver import Edges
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

    def tests(self, x: Any, y: Any, keywords: Keywords) -> list[NDArray[Any]]:
        """r, n and p, in host memory."""
        return [library_of(matrix).to_host(matrix) for matrix in self._run(x, y, keywords, tests=True)]

    def edges(self, x: Any, y: Any, selection: Keywords) -> Edges:
        edges = {field: library_of(values).to_host(values) for field, values in self._run(x, y, selection).items()}
        edges["row"] += self.first_row
        edges["col"] += self.first_column
        return edges

    def _run(self, x: Any, y: Any, more: Keywords, *, tests: bool = False) -> Any:
        keywords = self.keywords | more | {"quiet": True}
        if keywords["device"] != "cpu":
            keywords["gpu"] = own_gpu()
        try:
            result, sentences = _jobs.run_quietly(x, y, keywords, tests=tests)
        except InputError as error:
            origin = f"x from variable {self.first_row}" + ("" if y is None else f" and y from {self.first_column}")
            raise InputError(f"in one block, counting {origin}: {error}") from None
        for sentence in sentences:
            if sentence.startswith(_FALLBACK):
                tell_client(sentence)
        return result


def concatenate(parts: Sequence[Edges]) -> Edges:
    return {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}


def take(edges: Edges, which: NDArray[Any]) -> Edges:
    return {field: column[which] for field, column in edges.items()}


def merge(parts: Sequence[Edges], k: int | None) -> Edges:
    """Joins the lists of blocks, given from left to right, in the engine's order, and keeps each row's k strongest."""
    edges = concatenate(parts)
    if k is None:
        return take(edges, np.argsort(edges["row"], kind="stable"))
    # Complex numbers sort by both parts. Unlike lexsort, this merges the runs that are sorted already.
    order = np.argsort(edges["row"] - 1j * np.abs(edges["r"]), kind="stable")
    rows = edges["row"][order]
    return take(edges, order[np.arange(len(rows)) - np.searchsorted(rows, rows) < k])


def gaps(panel: Any) -> NDArray[np.bool_]:
    """Which observations some variable of the panel lacks, as one row."""
    library = library_of(panel)
    return ~library.to_host(np.isfinite(library.readable(panel, "x")[0]).all(axis=0, keepdims=True))


def with_gaps(panel: Any, gaps: NDArray[np.bool_]) -> Any:
    if not gaps.any():
        return panel
    library = library_of(panel)
    values, _ = library.readable(panel, "x")
    values = values.astype(np.promote_types(values.dtype, np.float32))
    values[:, library.from_host(gaps[0])] = np.nan
    return values
