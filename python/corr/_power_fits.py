"""The table that the search of a soft threshold gives."""

import json

import numpy as np
from numpy.typing import NDArray

from corr import _core


class PowerFits(dict[str, NDArray[np.float64]]):
    """The columns ``power``, ``r2``, ``slope``, ``mean_k``, ``median_k`` and ``max_k``, with an entry for each power.

    Attributes:
        estimate: The first power whose r2 passes 0.85, or None.

    >>> fits = corr.soft_threshold(np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]]), powers=[1, 2])
    >>> fits["power"], fits.estimate
    (array([1., 2.]), None)
    """

    estimate: float | None = None

    @classmethod
    def of(cls, report: _core.Report) -> "PowerFits":
        search = json.loads(report.to_json())["soft_threshold"]
        rows = search["fits"]
        fits = cls({name: np.array([row[name] for row in rows], np.float64) for name in rows[0]})
        fits.estimate = search["power"]
        return fits
