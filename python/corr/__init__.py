"""Correlates every row of a matrix with every other, on the GPU or the CPU.

>>> import corr
>>> corr.correlate([[1.0, 2.0, 3.0], [2.0, 1.0, 3.0]]).round(3)
array([[1. , 0.5],
       [0.5, 1. ]])
"""

import importlib
from types import ModuleType

from corr import _core
from corr._api import TestResult, correlate, heatmap, mean, pairs, read, rolling, soft_threshold, summary, test, top_k
from corr._engines import configure, last_report, release
from corr._inputs import Dataset
from corr._power_fits import PowerFits
from corr.errors import DataWarning, Error, GpuError, InputError, OutOfMemoryError, UsageError, ValidationError

__version__: str = _core.version

__all__ = [
    "DataWarning",
    "Dataset",
    "Error",
    "GpuError",
    "InputError",
    "OutOfMemoryError",
    "PowerFits",
    "TestResult",
    "UsageError",
    "ValidationError",
    "configure",
    "correlate",
    "heatmap",
    "last_report",
    "mean",
    "pairs",
    "read",
    "release",
    "rolling",
    "soft_threshold",
    "summary",
    "test",
    "top_k",
]


def __getattr__(name: str) -> ModuleType:
    if name == "dask":
        return importlib.import_module("corr.dask")
    raise AttributeError(f"module 'corr' has no attribute {name!r}")
