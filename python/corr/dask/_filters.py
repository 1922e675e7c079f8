"""The keywords that drop variables. They are settled before the grid is cut, since its shape depends on them."""

from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray

from corr import _jobs
from corr._keywords import Keywords
from corr._libraries import library_of
from corr.dask._graphs import delayed_panels
from corr.dask._tasks import values_of
from corr.errors import InputError

BY_VALUES = ("min_nonzero", "max_missing")


def listed(count: int, entries: Any) -> NDArray[np.int64]:
    """The places of the variables that a LIST names."""
    stand_in = np.broadcast_to(np.arange(2.0), (count, 2))
    return _jobs.variables_left(stand_in, {"variables": entries})


def passing(panels: Any, keywords: Keywords) -> NDArray[np.int64]:
    """The places of the variables that pass the filters by values. It takes a pass over the input."""
    earlier_steps = ("observations", "transform", *BY_VALUES)
    steps = {name: keywords[name] for name in earlier_steps if name in keywords}
    kept = np.concatenate(dask.compute(*(dask.delayed(_passing)(panel, steps) for panel in delayed_panels(panels))))
    if not kept.any():
        raise InputError(f"no variable of x passes {' and '.join(name for name in BY_VALUES if name in steps)}")
    return np.flatnonzero(kept)


def _passing(panel: Any, steps: Keywords) -> NDArray[np.bool_]:
    values = values_of(panel)
    values = library_of(values).to_host(values)
    # A row of ones passes if any can. Without it the library would refuse a panel of which nothing is left.
    places = _jobs.variables_left(np.vstack([values, np.ones_like(values[0])]), steps)
    return np.isin(np.arange(len(values)), places)
