"""One run of the library, from a call's arguments to its result. The plain and the Dask functions both end here."""

import json
import sys
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corr import _core, _engines, _labels
from corr._inputs import Dataset
from corr._keywords import ALL, given, is_path
from corr._libraries import NUMPY
from corr._names import names_of
from corr._power_fits import PowerFits
from corr._receiver import Receiver
from corr._request import Request
from corr.errors import DataWarning, UsageError

_MATRIX_FILES = ("out", "counts", "p_values")


def run(x: Any, y: Any, keywords: Mapping[str, Any], *, tests: bool = False, keeps: bool = True) -> Any:
    result, sentences = run_quietly(x, y, keywords, tests=tests, keeps=keeps)
    warn(sentences)
    return result


def run_quietly(
    x: Any, y: Any, keywords: Mapping[str, Any], *, tests: bool = False, keeps: bool = True
) -> tuple[Any, list[str]]:
    """The result, and the warnings as sentences. Without `keeps`, or with a path as `out`, there are only files."""
    keywords = given(keywords)
    out = keywords.pop("out") if "out" in keywords and not is_path(keywords["out"]) else None
    keeps = keeps and "out" not in keywords
    output = keywords.get("output")
    if output is not None:
        _labels.check_output(output, keeps)
    request = Request(x, y, keywords)
    options = request.options

    receiver = Receiver(request.x.library, request.warnings)
    receiver.labels = output is not None or _labels.come_unasked(request)
    if receiver.labels and (receiver.library.gpu is None or out is None):
        receiver.library = NUMPY
    if out is not None:
        receiver.fill(out)
    receiver.tests, receiver.windows = tests, "window" in options
    if request.is_list and "mean" not in options:
        # The library sees no difference between one input and a list of one.
        receiver.members = 1
    receiver.quiet = bool(keywords.get("quiet"))
    if keeps and "upper" in options:
        receiver.upper = True
        # In the request it describes the files.
        if options.keys().isdisjoint(_MATRIX_FILES):
            del options["upper"]

    call = _core.Call(options, receiver)
    if call.selects and (out is not None or tests):
        remedy = "use corr.pairs or corr.summary" if tests else "leave out out, or make it a path"
        raise UsageError(f"edges and summaries are no matrix; {remedy}")
    if output == "sparse" and (not call.selects or call.summaries):
        raise UsageError('output="sparse" is for edges; use corr.pairs or corr.top_k')
    searches = "soft_threshold" in options
    if searches and (out is not None or tests):
        raise UsageError("the search of a soft threshold gives a table, not a matrix; use corr.soft_threshold")
    if keeps and not searches:
        call.keep_result(tests, receiver.upper, receiver.library.gpu is not None)
    try:
        if keywords.get("dry_run"):
            return json.loads(_engines.use(request.gpu, keywords, call.plan).to_json()), receiver.warnings
        report = _engines.run(request.gpu, keywords, call.run)
    finally:
        receiver.finish()
    if keeps and searches:
        return _labels.of_power_fits(PowerFits.of(report), request, output), receiver.warnings
    return (_result(call, receiver, request, output) if keeps else None), receiver.warnings


def _result(call: _core.Call, receiver: Receiver, request: Request, output: str | None) -> Any:
    if not call.selects:
        return _labels.of_matrices(receiver, request, output)
    if names := call.summaries:
        return _labels.of_summaries(receiver, request, output, names)
    return _labels.of_edges(receiver, request, output)


def read(x: Any, keywords: Mapping[str, Any]) -> Dataset:
    keywords = given(keywords)
    for name in keywords:
        if (ALL[name].step != "read" or name.startswith("with_")) and name not in _engines.SETTINGS:
            raise UsageError(
                f"corr.read only reads, so it does not take {name}; give that to the function that computes"
            )
    request = Request(x, None, keywords)
    origin = request.x
    if len(request.members) > 1:
        raise UsageError("corr.read takes one input at a time")
    if callable(origin.data):
        request.options["input"] = (origin.data(names_of(origin.labels), names_of(origin.observations)),)
    receiver = Receiver(NUMPY, request.warnings)
    receiver.quiet = True
    source = _engines.use(origin.library.gpu, keywords, _core.Call(request.options, receiver).read)
    warn(receiver.warnings)
    return Dataset(source, origin, request.options)


def variables_left(x: NDArray[Any], keywords: Mapping[str, Any]) -> NDArray[np.int64]:
    """The places of the rows that the preparation keeps. It correlates them with the first, which is cheap."""
    request = Request(x, x[0], {**keywords, "device": "cpu"})
    receiver = Receiver(NUMPY, [])
    receiver.labels = receiver.quiet = True
    call = _core.Call(request.options, receiver)
    call.keep_result(False, False, False)
    _engines.use(None, {}, call.run)
    places = receiver.axes[0].places
    return places if len(places) else np.arange(len(x))


def warn(sentences: list[str]) -> None:
    for sentence in sentences:
        warnings.warn(sentence, DataWarning, stacklevel=_frames_in_package())


def _frames_in_package() -> int:
    frame, count = sys._getframe(), 0
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("corr."):
        frame, count = frame.f_back, count + 1
    return count
