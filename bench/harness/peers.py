"""What a capable user of PyTorch, CuPy or NumPy would write. Each call returns when its result is complete."""

import importlib
import importlib.util
import shutil
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from harness.data import Array, Skipped

TILE_ROWS = 4096


@cache
def library(name: str) -> Any:
    if importlib.util.find_spec(name) is None:
        raise Skipped(f"needs the Python package {name}")
    return importlib.import_module(name)


def program(name: str) -> str:
    if shutil.which(name) is None:
        raise Skipped(f"needs the program {name}")
    return name


def to_gpu(x: Array) -> Any:
    return library("torch").from_numpy(x).cuda()


def pinned(x: Array) -> Any:
    return library("torch").from_numpy(x).pin_memory().numpy()


def _finished(result: Any) -> Any:
    library("torch").cuda.synchronize()
    return result


def torch_on_gpu(x: Any) -> Any:
    return _finished(library("torch").corrcoef(x))


def _torch_from_host(x: Array) -> Any:
    return library("torch").corrcoef(to_gpu(x)).cpu().numpy()


def _cupy_from_host(x: Array) -> Any:
    cupy = library("cupy")
    return cupy.asnumpy(cupy.corrcoef(cupy.asarray(x), dtype=x.dtype))


def numpy_from_host(x: Array) -> Any:
    return np.corrcoef(x, dtype=x.dtype)


GPU_LIBRARIES: dict[str, tuple[str, Callable[[Array], Any]]] = {
    "CuPy": ("cupy", _cupy_from_host),
    "PyTorch": ("torch", _torch_from_host),
}


def installed_gpu_libraries() -> dict[str, tuple[str, Callable[[Array], Any]]]:
    return {name: entry for name, entry in GPU_LIBRARIES.items() if importlib.util.find_spec(entry[0])}


def bus_round_trip(up_bytes: int, down_bytes: int) -> Callable[[], Any]:
    """A call that moves these bytes between pinned and GPU memory, both ways at once."""
    torch = library("torch")

    def on_host(size: int) -> Any:
        return torch.empty(size, dtype=torch.uint8, pin_memory=True)

    def on_gpu(size: int) -> Any:
        return torch.randint(256, (size,), dtype=torch.uint8, device="cuda")

    copies = [
        (torch.cuda.Stream(), on_gpu(up_bytes), on_host(up_bytes).copy_(on_gpu(up_bytes))),
        (torch.cuda.Stream(), on_host(down_bytes), on_gpu(down_bytes)),
    ]
    torch.cuda.synchronize()

    def move() -> None:
        for stream, target, source in copies:
            with torch.cuda.stream(stream):
                target.copy_(source, non_blocking=True)
        torch.cuda.synchronize()

    return move


def download(size: int) -> Callable[[], Any]:
    """A call that copies so many bytes from the GPU to pinned memory."""
    torch = library("torch")
    target = torch.empty(size, dtype=torch.uint8, pin_memory=True)
    source = torch.randint(256, (size,), dtype=torch.uint8, device="cuda")
    return lambda: target.copy_(source)


def _unit_rows(x: Any) -> Any:
    centred = x - x.mean(dim=1, keepdim=True)
    return centred / centred.norm(dim=1, keepdim=True)


def torch_tf32(x: Any) -> Any:
    """Faster than corrcoef with TF32, which passes over its result several times."""
    torch = library("torch")
    torch.backends.cuda.matmul.allow_tf32 = True
    try:
        unit = _unit_rows(x)
        return _finished(unit @ unit.T)
    finally:
        torch.backends.cuda.matmul.allow_tf32 = False


def fill_on_gpu(cells: int) -> Callable[[], Any]:
    """A call that only writes so many float32 values."""
    result = library("torch").empty(cells, device="cuda")
    return lambda: _finished(result.fill_(1))


def torch_top_k(x: Any, k: int) -> Any:
    torch = library("torch")
    unit = _unit_rows(x)
    partners, values = [], []
    for first in range(0, len(unit), TILE_ROWS):
        tile = unit[first : first + TILE_ROWS] @ unit.T
        tile.diagonal(first).zero_()
        best = tile.abs().topk(k, dim=1).indices
        partners.append(best.flatten())
        values.append(tile.gather(1, best).flatten())
    rows = torch.arange(len(unit), device=x.device).repeat_interleave(k)
    return _finished({"row": rows, "col": torch.cat(partners), "r": torch.cat(values)})


def torch_threshold(x: Any, threshold: float) -> Any:
    torch = library("torch")
    unit = _unit_rows(x)
    parts: dict[str, list[Any]] = {"row": [], "col": [], "r": []}
    for first in range(0, len(unit), TILE_ROWS):
        tile = unit[first : first + TILE_ROWS] @ unit[first:].T
        row, col = (tile.abs() >= threshold).nonzero(as_tuple=True)
        above_diagonal = col > row
        row, col = row[above_diagonal], col[above_diagonal]
        parts["row"].append(row + first)
        parts["col"].append(col + first)
        parts["r"].append(tile[row, col])
    return _finished({name: torch.cat(pieces) for name, pieces in parts.items()})
