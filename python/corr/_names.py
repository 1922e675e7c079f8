"""Labels can be any objects, and the library's names are text. Labels that are equal get the same name."""

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corr._libraries import is_instance


def name_of(label: Any) -> str:
    if isinstance(label, str):
        return label
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    if isinstance(label, tuple):
        return "_".join(map(name_of, label))
    if is_instance(label, "pandas", "Timestamp"):
        label = label.to_datetime64()
    elif isinstance(label, datetime.datetime) and label.tzinfo is not None:
        label = label.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    if isinstance(label, datetime.date | np.datetime64) and label == label:
        return _names_of_times(np.array([np.datetime64(label)]))[0]
    return str(label)


def names_of(labels: Any) -> list[str]:
    """For a pandas index, an array, a list or None."""
    if labels is None:
        return []
    if isinstance(labels, list):
        return list(map(name_of, labels))
    if getattr(labels, "tz", None) is not None:
        labels = labels.tz_convert(None)
    if isinstance(labels.dtype, np.dtype) and labels.dtype.kind == "M":
        return _names_of_times(np.asarray(labels))
    return list(map(str if labels.dtype.kind in "iu" else name_of, labels.tolist()))


def are_positions(labels: Any) -> bool:
    """Whether it is the index that pandas gives to data without labels."""
    return is_instance(labels, "pandas", "RangeIndex") and labels.start == 0 and labels.step == 1


def are_surely_unique(labels: Any) -> bool:
    if is_instance(labels, "pandas", "Index"):
        return bool(labels.is_unique)
    return isinstance(labels, np.ndarray) and labels.dtype.kind in "iuM" and bool((labels[1:] > labels[:-1]).all())


def are_surely_equal(first: Any, second: Any) -> bool:
    return is_instance(first, "pandas", "Index") and bool(first.equals(second))


def _names_of_times(times: NDArray[Any]) -> list[str]:
    """As tables have them: 2024-01-31, or 2024-01-31 09:30:00."""
    texts: list[str] = np.datetime_as_string(times, unit="auto").tolist()
    to_the_minute = len("2024-01-31T09:30")
    return [
        text
        if len(text) <= len("2024-01-31")
        else text.replace("T", " ") + (":00" if len(text) == to_the_minute else "")
        for text in texts
    ]
