"""A worker's place in its cluster: which GPU is its own, and how it reaches the client."""

import functools
import os
import sys
import warnings
from typing import Any

from corr import _core, _engines
from corr.errors import DataWarning

_gpu_count = functools.cache(_core.gpu_count)


def own_gpu() -> int | None:
    """None leaves it to ``corr.configure``."""
    if _engines.is_gpu_chosen() or _gpu_count() < 2 or (worker := _worker()) is None:
        return None
    return gpu_of_worker(_number_of(worker), _gpu_count(), os.environ.get("CUDA_VISIBLE_DEVICES"))


def gpu_of_worker(number: int, count: int, visible: str | None) -> int:
    """The workers take the GPUs in turn.

    Dask-CUDA shows each worker all GPUs, in a list that is rotated to start with its own. Counting in the order of
    their numbers, not of the list, gives the workers different GPUs there too.
    """
    listed = [entry.strip() for entry in (visible or "").split(",")][:count]
    if len(listed) < count:
        return number % count
    return listed.index(sorted(listed, key=lambda entry: (len(entry), entry))[number % count])


@functools.cache
def tell_client(sentence: str) -> None:
    """Once for each worker process."""
    (warnings.warn if _worker() is None else sys.modules["distributed"].warn)(sentence, DataWarning)


def _worker() -> Any:
    try:
        return sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return None


@functools.cache
def _number_of(worker: Any) -> int:
    """The number that ends its name, or else its place among the workers of its machine."""
    last = str(worker.name).rpartition("-")[2]
    if last.isdigit():
        return int(last)
    host = worker.address.rpartition(":")[0]
    addresses = sys.modules["distributed"].get_client().nthreads()
    return sum(address.rpartition(":")[0] == host and address < worker.address for address in addresses)
