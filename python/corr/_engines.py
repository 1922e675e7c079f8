"""The process's engines, one for each GPU in use, and their fate across threads, forks and exit."""

import atexit
import json
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from corr import _core
from corr._keywords import RESOURCES, Keywords, as_typed
from corr.errors import Error, GpuError

T = TypeVar("T")

_USE_SPAWN = "start processes with multiprocessing.get_context('spawn')"
SETTINGS = frozenset(RESOURCES)


class _Slot:
    """Callers queue here rather than inside the engine, because Ctrl-C can interrupt this wait."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.engine: _core.Engine | None = None
        self.budgets: dict[str, str] = {}
        self.busy = False

    def check_idle(self) -> None:
        """With the lock held, only a signal handler can find its own thread's call under way."""
        if self.busy:
            raise Error("a signal handler cannot use corr while it interrupts a call; set a flag and use corr later")

    def close(self) -> None:
        with self.lock:
            self.check_idle()
            engine, self.engine = self.engine, None
            if engine is not None:
                engine.close()


_slots: dict[int, _Slot] = {}
_settings: dict[str, str] = {}
_report: _core.Report | None = None
_forked = False
_forked_during_call = False


def run(gpu: int | None, keywords: Keywords, call: Callable[[_core.Engine], _core.Report]) -> _core.Report:
    global _report
    _report = report = use(gpu, keywords, call)
    return report


def use(gpu: int | None, keywords: Keywords, call: Callable[[_core.Engine], T]) -> T:
    """Takes a turn on an engine: that of the GPU where the data is, if any, with the resources among the keywords."""
    if _forked_during_call:
        raise Error(f"this process was forked while another thread was inside corr; {_USE_SPAWN}")
    settings = _settings if SETTINGS.isdisjoint(keywords) else _settings | _checked(keywords)
    if gpu is None:
        gpu = int(settings.get("gpu", 0))
    slot = _slots.get(gpu) or _slots.setdefault(gpu, _Slot())
    with slot.lock:
        slot.check_idle()
        if slot.engine is not None and _without_gpu(settings) != slot.budgets:
            slot.close()
        try:
            slot.busy = True
            if slot.engine is None:
                slot.budgets = _without_gpu(settings)
                slot.engine = _core.Engine(settings | {"gpu": str(gpu)})
            return call(slot.engine)
        except GpuError as error:
            if _forked:
                raise GpuError(f"{error}; CUDA does not survive a fork, so {_USE_SPAWN}") from None
            raise
        finally:
            slot.busy = False


def is_gpu_chosen() -> bool:
    return "gpu" in _settings


def configure(
    *,
    gpu: int | None = None,
    gpu_memory: int | str | None = None,
    host_memory: int | str | None = None,
    threads: int | None = None,
) -> None:
    """Sets what later calls may use. Whatever is left out returns to its default.

    Each is also a keyword of the other functions, for that call alone.

    Args:
        gpu: The CUDA device for inputs in host memory. An array on a GPU is always computed there.
        gpu_memory, host_memory: Budgets for corr's own buffers, in bytes or such as ``"4G"`` or ``"512M"``.
            Inputs and results do not count.
        threads: How many CPU threads to use.

    >>> corr.configure(host_memory="2G", threads=4)
    >>> corr.configure()
    """
    global _settings
    _settings = _checked({"gpu": gpu, "gpu_memory": gpu_memory, "host_memory": host_memory, "threads": threads})
    release()


def release() -> None:
    """Frees corr's threads and its host, pinned and GPU buffers, once running calls end. The next call starts anew.

    >>> corr.release()
    """
    for slot in list(_slots.values()):
        slot.close()


def last_report() -> dict[str, Any] | None:
    """What this process's last successful call cost, as the file of ``report=`` has it, or None before the first.

    >>> _ = corr.correlate(np.eye(3), device="cpu")
    >>> report = corr.last_report()
    >>> report["device"], report["rows"], "multiply" in report["phases"]
    ('cpu', 3, True)
    """
    return None if _report is None else json.loads(_report.to_json())


def _checked(keywords: Keywords) -> dict[str, str]:
    settings = {
        name: str(as_typed(option, keywords[name])).replace(" ", "")
        for name, option in RESOURCES.items()
        if keywords.get(name) is not None
    }
    # An unused engine costs nothing, and refuses what passes its limits now rather than in the next call.
    _core.Engine(settings)
    return settings


def _without_gpu(settings: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in settings.items() if name != "gpu"} if "gpu" in settings else settings


def _after_fork() -> None:
    """The child has the engines' memory but not their threads, so destroying them would wait for ever."""
    global _forked, _forked_during_call
    _forked = True
    for slot in _slots.values():
        # A running job may have held a lock of the BLAS library, which nobody will now release.
        _forked_during_call |= slot.busy
        if slot.engine is not None:
            slot.engine.abandon()
    _slots.clear()


def _at_exit() -> None:
    """Stops daemon threads' jobs and keeps new ones out, before the libraries under them are torn down."""
    _core.stop_other_threads()
    for slot in list(_slots.values()):
        slot.lock.acquire()
        slot.close()


os.register_at_fork(after_in_child=_after_fork)
atexit.register(_at_exit)
