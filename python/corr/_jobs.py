"""One run of the library, from a call's arguments to its result. The plain and the Dask functions both end here."""

import json
import sys
import warnings
from typing import Any

from corr import _core, _engines, _labels
from corr._inputs import Dataset
from corr._keywords import ALL, Keywords, given, is_path
from corr._libraries import NUMPY
from corr._names import names_of
from corr._receiver import Receiver
from corr._request import Request
from corr.errors import DataWarning, UsageError

_MATRIX_FILES = ("out", "counts", "p_values")


def run(x: Any, y: Any, keywords: Keywords, *, tests: bool = False, keeps: bool = True) -> Any:
    result, sentences = run_quietly(x, y, keywords, tests=tests, keeps=keeps)
    warn(sentences)
    return result


def run_quietly(
    x: Any, y: Any, keywords: Keywords, *, tests: bool = False, keeps: bool = True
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
    if receiver.labels and receiver.library.gpu is None:
        receiver.library = NUMPY
    if out is not None:
        receiver.fill(out)
    receiver.tests, receiver.has_q_values = tests, "fdr" in options
    receiver.quiet = bool(keywords.get("quiet"))
    if keeps and "upper" in options:
        receiver.upper = True
        # In the request it describes the files.
        if options.keys().isdisjoint(_MATRIX_FILES):
            del options["upper"]

    call = _core.Call(options, receiver)
    if call.selects and (out is not None or tests):
        raise UsageError("a selection gives edges, which cannot fill a matrix; leave out " + ("it" if tests else "out"))
    if output == "sparse" and not call.selects:
        raise UsageError('output="sparse" is for edges; use corr.pairs or corr.top_k')
    if keeps:
        call.keep_result(tests, receiver.upper)
    try:
        if keywords.get("dry_run"):
            return json.loads(_engines.use(request.x.library.gpu, keywords, call.plan).to_json()), receiver.warnings
        _engines.run(request.x.library.gpu, keywords, call.run)
    finally:
        receiver.finish()
    return (_labels.labelled(receiver, request, output) if keeps else None), receiver.warnings


def read(x: Any, keywords: Keywords) -> Dataset:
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


def warn(sentences: list[str]) -> None:
    for sentence in sentences:
        warnings.warn(sentence, DataWarning, stacklevel=_frames_in_package())


def _frames_in_package() -> int:
    frame, count = sys._getframe(), 0
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("corr."):
        frame, count = frame.f_back, count + 1
    return count
