"""The corr program from file to file, timed as a whole process. Inputs are in the page cache, and nobody syncs."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness import peers
from harness.bench import Bench, Cases
from harness.data import HEADER_BYTES, Recipe, map_bin, require_space
from harness.engines import Job
from harness.reference import Sample
from harness.results import COMMAND, PYTHON, Row, Target, Timing
from harness.timing import run_process, summarize, time_once
from suites.dense import faster, headline_cases

PEER_SCRIPT = Path(__file__).parent.parent / "peer_script.py"
WRITE_BYTES = 16 << 20


def _output(bench: Bench) -> Path:
    return bench.folder / "result.bin"


def _result_bytes(recipe: Recipe) -> int:
    return HEADER_BYTES + 4 * recipe.shape[0] ** 2


def _checked(bench: Bench, timing: Timing, sample: Sample) -> Timing:
    timing.error = sample.matrix_error(map_bin(_output(bench)))
    _output(bench).unlink()
    return timing


def _corr(bench: Bench, recipe: Recipe, sample: Sample, *flags: object) -> tuple[Timing, dict[str, Any]]:
    require_space(bench.folder, _result_bytes(recipe))
    timing, report = bench.command(recipe, _output(bench), *flags)
    return _checked(bench, timing, sample), report


def _peer(bench: Bench, recipe: Recipe, sample: Sample, module: str) -> Timing:
    ms, _ = run_process([sys.executable, PEER_SCRIPT, module, bench.data(recipe).path, _output(bench)])
    return _checked(bench, Timing(ms), sample)


def _better(first: Timing, second: Timing) -> Timing:
    best = min(first, second, key=lambda timing: timing.ms)
    return Timing(best.ms, 2, max(first.error or 0, second.error or 0), best.profile)


def _busy_spans(timeline: list[dict[str, Any]]) -> dict[str, list[list[float]]]:
    """Each phase's spans as [begin, end], joined where a picture of the whole run would show no gap."""
    unseen = max(span["end_ms"] for span in timeline) / 1000
    phases: dict[str, list[list[float]]] = {}
    for span in sorted(timeline, key=lambda span: span["begin_ms"]):
        spans = phases.setdefault(span["phase"], [])
        if spans and span["begin_ms"] - spans[-1][1] < unseen:
            spans[-1][1] = max(spans[-1][1], span["end_ms"])
        else:
            spans.append([span["begin_ms"], span["end_ms"]])
    return phases


def _file_to_file(bench: Bench, recipe: Recipe, target: Target | None) -> Row:
    sample = Sample.of(bench.data(recipe).x)
    first, _ = _corr(bench, recipe, sample)
    second, report = _corr(bench, recipe, sample)
    row = Row({COMMAND: _better(first, second)}, target=target, details={"timeline": _busy_spans(report["timeline"])})
    if not bench.with_peers:
        return row
    modules = {}
    for name, (module, call) in peers.installed_gpu_libraries().items() if bench.has_gpu else ():
        # As for a daily user, the library is then in the page cache, and CuPy's kernels are compiled.
        call(bench.data(recipe).x[sample.rows])
        modules[name] = module
    row.peers = {name: _peer(bench, recipe, sample, module) for name, module in modules.items()}
    if row.peers and bench.known_numpy_ms(recipe) > row.peers[row.best_peer()].ms:
        row.note = "NumPy's script is left out where its arithmetic alone takes longer than another peer's process"
    else:
        modules["NumPy"] = "numpy"
        row.peers["NumPy"] = _peer(bench, recipe, sample, "numpy")
    best = row.best_peer()
    row.peers[best] = _better(row.peers[best], _peer(bench, recipe, sample, modules[best]))
    return row


def files(bench: Bench) -> Cases:
    """File to file as a whole process, against the fastest peer's script; the better of two runs of each."""
    return headline_cases(bench, _file_to_file, faster(1.5, 1.7, 1.7))


def _just_write(path: Path, size: int, block: memoryview) -> None:
    with path.open("wb", buffering=0) as file:
        while size > 0:
            size -= file.write(block[:size])


def time_writing(path: Path, size: int) -> Timing:
    block = memoryview(np.random.default_rng(1).bytes(WRITE_BYTES))
    ms, _ = time_once(partial(_just_write, path, size, block))
    path.unlink()
    return Timing(ms)


def _against_writing(bench: Bench, recipe: Recipe) -> Row:
    timing, _ = _corr(bench, recipe, Sample.of(bench.data(recipe).x))
    row = Row({COMMAND: timing}, target=Target("within", 1.2))
    if bench.with_peers:
        row.peers["just writing"] = time_writing(_output(bench), _result_bytes(recipe))
    return row


def connectome(bench: Bench) -> Cases:
    """A whole-brain connectome as a whole process, against writing as many bytes in blocks of 16 MiB."""
    for recipe in map(Recipe, bench.shapes((91_282, 1200))):
        yield f"{recipe}, {_result_bytes(recipe) / 1e9:.0f} GB out", partial(_against_writing, bench, recipe)


def _choice(bench: Bench, recipe: Recipe, method: str) -> Row:
    bench.require_gpu()
    sample = Sample.of(bench.data(recipe).x, method)
    runs = {name: _corr(bench, recipe, sample, "--method", method, "--device", name) for name in ("gpu", "cpu", "auto")}
    timing, report = runs.pop("auto")
    forced = {f"--device {name}": run[0] for name, run in runs.items()}
    return Row({f"auto ({report['device']})": timing}, forced, Target("within", 2))


def auto(bench: Bench) -> Cases:
    """`--device auto` against the better of the two devices, as single whole processes."""
    pearson = bench.shapes((1000, 1000), (5000, 5000), (8000, 8000), (500, 200_000))
    for method, shapes in ("pearson", pearson), ("kendall", bench.shapes((1000, 1000))):
        for recipe in map(Recipe, shapes):
            yield f"{method}, {recipe}", partial(_choice, bench, recipe, method)


def _small_process(bench: Bench, recipe: Recipe) -> Row:
    sample = Sample.of(bench.data(recipe).x)
    runs = [_corr(bench, recipe, sample)[0] for _ in range(21)]
    timing = summarize([run.ms for run in runs])
    timing.error, timing.profile = runs[-1].error, runs[-1].profile
    return Row({COMMAND: timing}, target=Target("under", 20))


def _small_call(bench: Bench, recipe: Recipe) -> Row:
    sample = Sample.of(bench.data(recipe).x)
    ours = bench.engines(recipe, Job(device="auto"), sample, only=PYTHON)
    return Row(ours, {"np.corrcoef": bench.numpy(recipe, sample)}, Target("within", 2))


def small(bench: Bench) -> Cases:
    """Small jobs, where overhead is all there is."""
    for shape in bench.shapes((100, 100)):
        yield f"{Recipe(shape)}, whole process", partial(_small_process, bench, Recipe(shape))
        for recipe in Recipe(shape), Recipe(shape, "float64"):
            yield f"{recipe}, warm call", partial(_small_call, bench, recipe)
