"""Inputs in the forms that users keep them in: by columns, as small integers, or pinned."""

import os
from functools import partial
from pathlib import Path

import numpy as np

from harness import peers
from harness.bench import Bench, Cases
from harness.data import Recipe, require_space
from harness.engines import Job
from harness.reference import Sample
from harness.results import COMMAND, CPP, Row, Target, Timing
from harness.timing import Rule, parse_profile, repeat, run_process

FEW_CALLS = Rule(budget_ms=100)
FEW_CORES = 4
TALL_BUDGET = "64M"


def _process(bench: Bench, path: Path, sample: Sample, *flags: object) -> Timing:
    output = bench.folder / "result.npy"
    ms, _ = run_process([bench.program, "--input", path, "--out", output, "--quiet", *flags])
    timing = Timing(ms, error=sample.matrix_error(np.load(output, mmap_mode="r")))
    output.unlink()
    return timing


def _by_columns(bench: Bench, recipe: Recipe) -> Row:
    bench.require_gpu()
    tall = Recipe(recipe.shape[::-1], groups=0)
    ours = bench.engines(tall, Job(by="columns"), Sample.of(bench.data(tall).x.T), FEW_CALLS)
    by_rows = bench.engines(recipe, Job(), Sample.of(bench.data(recipe).x), FEW_CALLS, only=next(iter(ours)))
    return Row(ours, {"by rows": by_rows[next(iter(ours))]}, Target("within", 1.3))


def _int8(bench: Bench, recipe: Recipe) -> Row:
    bench.require_gpu()
    x = bench.data(recipe).x
    sample = Sample.of(x)
    row = Row(bench.engines(recipe, Job(), sample, FEW_CALLS), target=Target("faster", 8))
    if bench.with_peers:
        row.peers["PyTorch"] = repeat(
            lambda: peers.torch_on_gpu(peers.to_gpu(x).float()).cpu(), FEW_CALLS, sample.matrix_error
        )
    return row


def _pinned(bench: Bench, recipe: Recipe, target: Target | None) -> Row:
    bench.require_gpu()
    x = bench.data(recipe).x
    row = Row(bench.engines(recipe, Job("pinned"), Sample.of(x), FEW_CALLS), target=target)
    if bench.with_peers:
        row.peers["the download"] = repeat(peers.download(len(x) ** 2 * x.itemsize), FEW_CALLS)
    return row


def _on_few_cores(bench: Bench, recipe: Recipe) -> Row:
    """A copy thread that waits for the GPU leaves a quarter of the copying undone."""
    bench.require_gpu()
    sample = Sample.of(bench.data(recipe).x)
    all_cores = os.sched_getaffinity(0)
    # The timer's next process inherits the affinity.
    bench.close()
    os.sched_setaffinity(0, sorted(all_cores)[:FEW_CORES])
    try:
        ours = bench.engines(recipe, Job("reused"), sample, FEW_CALLS, only=CPP)
    finally:
        os.sched_setaffinity(0, all_cores)
        bench.close()
    phases = parse_profile(ours[CPP].profile)
    in_turn = Timing(phases["read"] + phases["multiply"] + phases["write"])
    return Row(ours, {"its reading, multiplying and writing in turn": in_turn}, Target("faster", 1))


def _tall_file(bench: Bench, recipe: Recipe) -> Row:
    x = bench.data(recipe).x
    require_space(bench.folder, 2 * x.nbytes)
    path = bench.folder / "result.input.npy"
    times = {}
    for by, stored in ("columns", np.ascontiguousarray(x.T)), ("rows", x):
        np.save(path, stored)
        times[by] = _process(bench, path, Sample.of(x), "--by", by, "--host-memory", TALL_BUDGET, "--device", "cpu")
    return Row({COMMAND: times["columns"]}, {"by rows": times["rows"]}, Target("within", 2))


def transfers(bench: Bench) -> Cases:
    """Arrays from the host as they are stored. The engine is warm, except for the file."""
    for recipe in map(Recipe, bench.shapes((300, 1_000_000), (3000, 30_000))):
        yield f"{recipe}, by columns", partial(_by_columns, bench, recipe)
    for recipe in (Recipe(shape, "int8") for shape in bench.shapes((5000, 200_000))):
        yield str(recipe), partial(_int8, bench, recipe)
    factors = {(20_000, 1000): 1.2, (5000, 5000): 1.8, (16_384, 16_384): 1.8}
    for shape in bench.shapes(*factors):
        target = Target("within", factors[shape]) if shape in factors else None
        yield f"{Recipe(shape)}, pinned in and out", partial(_pinned, bench, Recipe(shape), target)
    for recipe in map(Recipe, bench.shapes((16_384, 16_384))):
        yield f"{recipe}, host to host on {FEW_CORES} cores", partial(_on_few_cores, bench, recipe)
    for recipe in map(Recipe, bench.shapes((300, 200_000))):
        yield f"{recipe}, a file by columns in {TALL_BUDGET} on the CPU", partial(_tall_file, bench, recipe)
