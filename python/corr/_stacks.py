"""Many matrices as one labelled result. Windows get the layout of pandas' ``rolling().corr()``."""

from typing import Any

import numpy as np

from corr import _frames
from corr._names import names_of
from corr._receiver import Axis, Receiver
from corr._request import Request

# Each takes up the oldest observation.
_DIFFERENCES = ("diff", "returns", "log-returns")


def as_frames(
    stacks: list[Any], family: str, rows: Any, columns: Any, receiver: Receiver, request: Request
) -> list[Any]:
    if receiver.windows:
        members = _labels_of_windows(receiver.series, request)
        stacks = [_padded(stack, len(members)) for stack in stacks]
    else:
        members = request.labels_of_members(receiver.members)
    if family == "pandas":
        return [_in_pandas(stack, members, rows, columns, request) for stack in stacks]
    column = request.keywords.get("index") if receiver.windows else None
    name = getattr(members, "name", None) or column or ("observation" if receiver.windows else "member")
    return [(_in_polars if family == "polars" else _in_xarray)(stack, name, members, rows, columns) for stack in stacks]


def _labels_of_windows(series: Axis, request: Request) -> Any:
    """A window is called by its last observation. At a step of 1, those that end no window are listed too."""
    window, step = int(request.keywords["window"]), int(request.keywords.get("step", 1))
    labels = _observations(series, request)
    return labels if step == 1 else labels[len(labels) - series.size + window - 1 :: step]


def _observations(series: Axis, request: Request) -> Any:
    """The labels of those that the preparation has left, after that of the one which a difference took up."""
    own = request.x.observations if request.x.observations is not None or request.y is None else request.y.observations
    if own is None:
        return series.names or range(series.size)
    differenced = any(request.options.get(name) in _DIFFERENCES for name in ("transform", "with_transform"))
    only_the_oldest_is_gone = differenced and series.size == len(own) - 1
    if not series.names:
        return own if only_the_oldest_is_gone or series.size == len(own) else range(series.size)
    names = names_of(own)
    if series.names == names[int(only_the_oldest_is_gone) :]:
        return own
    place_of = {name: place for place, name in enumerate(names)}
    places = [place_of[name] for name in series.names]
    if only_the_oldest_is_gone:
        places = sorted(set(place_of.values()).difference(places)) + places
    return [own[place] for place in places] if isinstance(own, list) else own[places]


def _padded(stack: Any, length: int) -> Any:
    """Puts matrices of NaN, or of no observations, in front."""
    if len(stack) == length:
        return stack
    padding = np.full((length - len(stack), *stack.shape[1:]), np.nan if stack.dtype.kind == "f" else 0, stack.dtype)
    return np.concatenate([padding, stack])


def _in_pandas(stack: Any, members: Any, rows: Any, columns: Any, request: Request) -> Any:
    pd = _frames.library_named("pandas")
    members, rows, columns = map(_frames.as_index, (members, rows, columns))
    if stack.ndim == 2:
        return pd.DataFrame(stack, members, _frames.index_of_pairs(rows), copy=False)
    if request.y is not None and "window" in request.keywords:
        # pandas gives a Series no axis, and puts x's variables across.
        if request.x.is_series and request.y.is_series:
            return pd.Series(stack[:, 0, 0], members, name=rows[0] if rows.equals(columns) and rows[0] != 0 else None)
        if request.x.is_series or request.y.is_series:
            return pd.DataFrame(stack.reshape(len(stack), -1), members, columns if request.x.is_series else rows)
        stack, rows, columns = stack.swapaxes(1, 2), columns, rows
    outer, inner = np.divmod(np.arange(len(members) * len(rows)), len(rows))
    index = _joined(members, outer, rows, inner)
    return pd.DataFrame(stack.reshape(-1, len(columns)), index, columns, copy=False)


def _joined(first: Any, first_places: Any, second: Any, second_places: Any) -> Any:
    """A MultiIndex with the levels of two indexes, each taken at its places."""
    levels, codes = [], []
    for index, places in (first, first_places), (second, second_places):
        for level in range(index.nlevels):
            own_codes, values = index.get_level_values(level).factorize()
            levels.append(values)
            codes.append(own_codes[places])
    return _frames.library_named("pandas").MultiIndex(levels, codes, names=[*first.names, *second.names])


def _in_polars(stack: Any, name: str, members: Any, rows: Any, columns: Any) -> Any:
    if stack.ndim == 2:
        pairs = {side: np.tile(labels, len(stack)) for side, labels in _frames.labels_of_pairs(rows).items()}
        frame = _frames.of_columns("polars", pairs | {"value": stack.ravel()}, "pair")
    else:
        all_rows = np.tile(_frames.as_array(rows), len(stack))
        frame = _frames.of_matrix("polars", stack.reshape(-1, stack.shape[2]), all_rows, columns)
    return _frames.with_first_column(frame, name, np.repeat(_frames.as_array(members), stack.shape[1]))


def _in_xarray(stack: Any, name: str, members: Any, rows: Any, columns: Any) -> Any:
    coordinates, dims = _frames.xarray_axes(rows, columns, upper=stack.ndim == 2)
    coordinates[name] = _frames.as_array(members)
    return _frames.library_named("xarray").DataArray(stack, coordinates, [name, *dims])
