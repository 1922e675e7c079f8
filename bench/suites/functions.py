"""Functions of the matrix: the topological overlap, the search of a soft threshold, and partial correlation."""

import shutil
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from harness import peers
from harness.bench import USUAL, Bench, Cases
from harness.data import Array, Recipe, Skipped, require_space
from harness.reference import Sample, largest, sample_rows
from harness.results import COMMAND, PYTHON, Row, Target, Timing
from harness.timing import Rule, format_profile, repeat, run_process
from suites.processes import time_writing

POWER = 6
BUDGET = "8G"
# Times one call of WGCNA on every core, and saves its result. R's start and the loading of the package are not timed.
R_SCRIPT = """
suppressMessages(library(WGCNA))
arguments <- commandArgs(TRUE)
file <- file(arguments[1], "rb")
shape <- readBin(file, "integer", 2)
x <- matrix(readBin(file, "double", prod(shape), 8), shape[2])
invisible(capture.output(enableWGCNAThreads(max(2, length(parallel::mcaffinity())))))
invisible(capture.output(seconds <- system.time(result <- {call})[["elapsed"]]))
writeBin(as.double(unlist({kept})), arguments[2])
cat(1000 * seconds)
"""


def _ours(call: Callable[[], Any], rule: Rule, error_of: Callable[[Any], float]) -> Timing:
    timing = repeat(call, rule, error_of)
    timing.profile = format_profile(peers.library("corr").last_report())
    return timing


def _unit_rows(x: Array) -> Array:
    centred = x - x.mean(axis=1, keepdims=True, dtype=np.float64)
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))


def _exact_overlap(x: Array) -> tuple[Array, Array]:
    """Some rows, and the overlaps among them, from whole rows of the adjacency."""
    rows, unit = sample_rows(x, 64), _unit_rows(x)
    links = np.abs(unit[rows] @ unit.T) ** POWER
    links[np.arange(len(rows)), rows] = 0
    k, direct = links.sum(axis=1), links[:, rows]
    overlap = (links @ links.T + direct) / (np.minimum.outer(k, k) + 1 - direct)
    np.fill_diagonal(overlap, 1)
    return rows, overlap


def _torch_overlap(x: Any) -> Any:
    torch = peers.library("torch")
    links = torch.corrcoef(x).abs_().pow_(POWER).fill_diagonal_(0)
    k = links.sum(dim=1)
    overlap = torch.addmm(links, links, links).div_(torch.minimum(k[:, None], k[None, :]).add_(1).sub_(links))
    overlap.fill_diagonal_(1)
    torch.cuda.synchronize()
    return overlap


def _overlap_on_gpu(bench: Bench, recipe: Recipe) -> Row:
    bench.require_gpu()
    error_of = Sample(*_exact_overlap(bench.data(recipe).x)).matrix_error
    x = peers.to_gpu(bench.data(recipe).x)
    call = partial(peers.library("corr").correlate, x, tom=True, power=POWER)
    row = Row({PYTHON: _ours(call, USUAL, error_of)}, target=Target("faster", 6), tolerance=POWER * 5e-5)
    if bench.with_peers:
        row.peers["PyTorch"] = repeat(partial(_torch_overlap, x), USUAL, error_of)
    return row


def _overlap_to_file(bench: Bench, recipe: Recipe, budget: str | None) -> Row:
    bench.require_gpu()
    side, path = recipe.shape[0], bench.folder / "distances.npy"
    size = 2 * side * (side - 1)
    require_space(bench.folder, size)
    flags = ["--gpu-memory", budget, "--host-memory", budget] if budget else []
    timing, report = bench.command(recipe, path, "--tom", "--power", POWER, "--upper", "--distance", *flags)
    rows, overlap = _exact_overlap(bench.data(recipe).x)
    above = np.triu_indices(len(rows), 1)
    i, j = rows[above[0]], rows[above[1]]
    timing.error = largest(1 - np.load(path, "r")[i * (2 * side - i - 1) // 2 + j - i - 1] - overlap[above])
    path.unlink()
    row = Row({COMMAND: timing}, target=None if budget else Target("within", 2), tolerance=POWER * 5e-5)
    gpu_gib, host_gib = (report[f"peak_{place}_bytes"] / 2**30 for place in ("gpu", "host"))
    row.note = f"Peaks: {gpu_gib:.1f} GiB on the GPU, {host_gib:.1f} GiB on the host"
    if bench.with_peers and not budget:
        row.peers["just writing"] = time_writing(path, size)
    return row


def _wgcna(bench: Bench, recipe: Recipe, call: str, kept: str) -> tuple[Timing, Array]:
    if shutil.which("Rscript") is None:
        raise Skipped("needs R and WGCNA")
    script, result = bench.folder / "peer.R", bench.folder / "peer.f64"
    script.write_text(R_SCRIPT.format(call=call, kept=kept))
    _, ms = run_process(["Rscript", script, bench.data(recipe).path, result])
    return Timing(float(ms.split()[-1])), np.fromfile(result)


def _overlap_on_cpu(bench: Bench, recipe: Recipe) -> Row:
    x = bench.data(recipe).x
    sample = Sample(*_exact_overlap(x))
    call = partial(peers.library("corr").correlate, x, tom=True, power=POWER, device="cpu")
    ours = {
        f"{PYTHON}, {precision}": _ours(partial(call, precision=precision), USUAL.on_cpu(), sample.matrix_error)
        for precision in ("f64", "f32")
    }
    row = Row(ours, target=Target("faster", 3), tolerance=POWER * 5e-5)
    if bench.with_peers:
        rows = f"c({', '.join(map(str, sample.rows + 1))})"
        peer_call = f'TOMsimilarityFromExpr(x, power = {POWER}, TOMType = "unsigned", verbose = 0)'
        timing, block = _wgcna(bench, recipe, peer_call, f"result[{rows}, {rows}]")
        timing.error = sample.block_error(block)
        row.peers["TOMsimilarityFromExpr"] = timing
    return row


def _soft_threshold(bench: Bench, recipe: Recipe) -> Row:
    x = bench.data(recipe).x
    unit = _unit_rows(x)
    # The mean connectivity at power 2 follows from the observations' small Gram matrix.
    exact = np.square(unit.T @ unit).sum() / len(x) - 1
    call = partial(peers.library("corr").soft_threshold, x, device="cpu")
    ours = _ours(call, USUAL.on_cpu(), lambda fits: abs(fits["mean_k"][1] / exact - 1))
    row = Row({PYTHON: ours}, target=Target("faster", 10), tolerance=1e-12)
    if bench.with_peers:
        timing, mean_k = _wgcna(bench, recipe, "pickSoftThreshold(x)", "result$fitIndices$mean.k.")
        timing.error = abs(mean_k[1] / exact - 1)
        row.peers["pickSoftThreshold"] = timing
    return row


def _exact_partial(x: Array) -> Sample:
    """With fewer observations than variables, Woodbury's identity inverts the shrunk covariance cheaply."""
    variables, observations = x.shape
    centred = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(observations)
    gram = centred.T @ centred
    squares, trace = np.square(gram).sum(), np.trace(gram)
    share = min((np.square(gram.diagonal()).sum() - squares / observations) / (squares - trace**2 / variables), 1)
    rows = sample_rows(x)
    ridge = share * trace / variables * np.eye(observations)
    inverse = np.eye(len(rows)) - (1 - share) * centred[rows] @ np.linalg.solve(
        ridge + (1 - share) * gram, centred[rows].T
    )
    partial_r = -inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    np.fill_diagonal(partial_r, 1)
    return Sample(rows, partial_r)


def _as_nilearn_does(x: Array) -> Array:
    """The two calls that ConnectivityMeasure spends its time in."""
    covariance = peers.library("sklearn.covariance").LedoitWolf(store_precision=False).fit(x.T).covariance_
    inverse = peers.library("scipy.linalg").inv(covariance)
    scales = 1 / np.sqrt(inverse.diagonal())
    inverse *= -scales[:, None]
    inverse *= scales
    np.fill_diagonal(inverse, 1)
    return np.asarray(inverse)


def _partial_correlation(bench: Bench, recipe: Recipe, device: str, factor: float) -> Row:
    if device == "gpu":
        bench.require_gpu()
    x = bench.data(recipe).x
    error_of = _exact_partial(x).matrix_error
    keywords = {"method": "covariance", "shrink": "ledoit-wolf", "partial": True, "device": device}
    rule = USUAL if device == "gpu" else USUAL.on_cpu()
    ours = _ours(partial(peers.library("corr").correlate, x, **keywords), rule, error_of)
    row = Row({PYTHON: ours}, target=Target("faster", factor), tolerance=1e-10)
    if not bench.with_peers:
        return row
    try:
        peers.library("nilearn")
    except Skipped:
        row.peers["scikit-learn and SciPy"] = repeat(partial(_as_nilearn_does, x), USUAL.on_cpu(), error_of)
        row.note = "nilearn is not installed, so the peer makes its two calls"
        return row
    measure = peers.library("nilearn.connectome").ConnectivityMeasure(kind="partial correlation")
    row.peers["nilearn"] = repeat(lambda: measure.fit_transform([x.T])[0], USUAL.on_cpu(), error_of)
    return row


def on_gpu(bench: Bench) -> Cases:
    """Functions of the matrix on the GPU."""
    for recipe in map(Recipe, bench.shapes((20_000, 500))):
        yield f"TOM of {recipe}, data and result on the GPU", partial(_overlap_on_gpu, bench, recipe)
    for shape in bench.shapes((5000, 1200)):
        recipe = Recipe(shape, "float64")
        yield f"Ledoit-Wolf and partial, {recipe}", partial(_partial_correlation, bench, recipe, "gpu", 10)
    for recipe in map(Recipe, bench.shapes((60_000, 500))):
        yield f"TOM of {recipe}, file to condensed distances", partial(_overlap_to_file, bench, recipe, None)
        yield f"TOM of {recipe}, the same within {BUDGET}", partial(_overlap_to_file, bench, recipe, BUDGET)


def on_cpu(bench: Bench) -> Cases:
    """Functions of the matrix on the CPU, against WGCNA and nilearn."""
    for shape in bench.shapes((6000, 120)):
        recipe = Recipe(shape, "float64")
        yield f"TOM of {recipe}", partial(_overlap_on_cpu, bench, recipe)
        yield f"soft threshold of {recipe}", partial(_soft_threshold, bench, recipe)
    for shape in bench.shapes((5000, 1200)):
        recipe = Recipe(shape, "float64")
        yield f"Ledoit-Wolf and partial, {recipe}", partial(_partial_correlation, bench, recipe, "cpu", 2)
