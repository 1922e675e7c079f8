"""Gives a run's arrays the form in which they are returned: plain, with pandas' labels, as frames, or sparse."""

from typing import Any

from corr import _frames, _stacks
from corr._edges import Edges, as_sparse
from corr._power_fits import PowerFits
from corr._receiver import Axis, Receiver
from corr._request import Request
from corr._variables import Variables
from corr.errors import UsageError


def check_output(output: Any, keeps: bool) -> None:
    if output not in ("frame", "sparse"):
        raise UsageError(f"output must be 'frame' or 'sparse', not {output!r}")
    if not keeps:
        raise UsageError("output is the form of a returned result, and this one goes to a file; leave it out")


def come_unasked(request: Request) -> bool:
    """Whether the result has labels without being asked: one matrix of pandas objects does, and so do its edges."""
    has_pandas = _is_pandas(request.x) or (request.y is not None and _is_pandas(request.y))
    return has_pandas and not request.is_list and "summary" not in request.options


def of_matrices(receiver: Receiver, request: Request, output: str | None) -> Any:
    """r alone, or a list of r, n and p."""
    results = receiver.arrays
    if receiver.labels and (output is not None or not receiver.members):
        family = _family(request, output)
        rows, columns = _all_labels(receiver, request, output)
        results = [receiver.library.to_host(array) for array in results]
        if receiver.members:
            results = _stacks.as_frames(results, family, rows, columns, receiver, request)
        else:
            results = [_frames.of_matrix(family, array, rows, columns) for array in results]
    return results if receiver.tests else results[0]


def of_edges(receiver: Receiver, request: Request, output: str | None) -> Any:
    edges = receiver.all_edges()
    if not receiver.labels:
        return edges
    edges = _on_host(edges, receiver)
    if output == "sparse":
        listed_once = request.y is None and request.options.keys().isdisjoint(("top_k", "query"))
        shape = receiver.axes[0].size, receiver.axes[1].size
        return as_sparse(edges, shape, listed_once=listed_once, fields_were_chosen="fields" in request.options)
    for field, labels in zip(("row", "col"), _own_labels(receiver, request, output), strict=True):
        if labels is not None and field in edges:
            edges[field] = _frames.as_array(labels)[edges[field]]
    return edges if output is None else _frames.of_columns(_family(request, output), edges, "edge")


def of_summaries(receiver: Receiver, request: Request, output: str | None, names: list[str]) -> Any:
    summaries = receiver.all_summaries(names)
    if output is None:
        return summaries
    rows, _ = _all_labels(receiver, request, output)
    return _frames.of_variables(_family(request, output), _on_host(summaries, receiver), rows)


def of_power_fits(fits: PowerFits, request: Request, output: str | None) -> Any:
    if output is None:
        return fits
    family = _family(request, output)
    table = _frames.of_columns(family, dict(fits), "power")
    if family != "polars":
        table.attrs["estimate"] = fits.estimate
    return table


def _on_host(arrays: Edges, receiver: Receiver) -> Edges:
    return {name: receiver.library.to_host(values) for name, values in arrays.items()}


def _is_pandas(variables: Variables) -> bool:
    return variables.family == "pandas" and variables.labels is not None


def _family(request: Request, output: str | None) -> str:
    return (request.x.family or (request.y or request.x).family or "pandas") if output is not None else "pandas"


def _own_labels(receiver: Receiver, request: Request, output: str | None) -> list[Any]:
    """Of the rows and of the columns; None where the indices in the result serve."""
    inputs = (request.x, request.y or request.x)
    return [
        _labels_left(variables, axis) if output is not None or _is_pandas(variables) else None
        for variables, axis in zip(inputs, receiver.axes, strict=True)
    ]


def _all_labels(receiver: Receiver, request: Request, output: str | None) -> list[Any]:
    own = _own_labels(receiver, request, output)
    return [range(axis.size) if labels is None else labels for labels, axis in zip(own, receiver.axes, strict=True)]


def _labels_left(variables: Variables, axis: Axis) -> Any:
    if variables.labels is None or isinstance(variables.labels, list):
        return axis.names or (axis.places if len(axis.places) else None)
    return variables.labels[axis.places] if len(axis.places) else variables.labels
