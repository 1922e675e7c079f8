"""Selections: edges in place of the matrix."""

from functools import partial

import numpy as np

from harness import peers
from harness.bench import USUAL, Bench, Cases
from harness.data import Recipe, Shape
from harness.engines import Job
from harness.reference import EdgeSample
from harness.results import COMMAND, Row, Target
from harness.timing import repeat

TOP_K = 10
# With 512 observations, chance gives a few pairs in a million this strength, and a group gives it to all its pairs.
THRESHOLD = 0.2
GROUP_ROWS = 20


def _grouped(shape: Shape) -> Recipe:
    return Recipe(shape, groups=max(1, shape[0] // GROUP_ROWS))


def _select(bench: Bench, recipe: Recipe, job: Job, target: Target) -> Row:
    bench.require_gpu()
    x = bench.data(recipe).x
    sample = EdgeSample(x, job.top_k, job.threshold)
    row = Row(bench.engines(recipe, job, sample), target=target)
    if bench.with_peers:
        loop = partial(peers.torch_top_k if job.top_k else peers.torch_threshold, peers.to_gpu(x))
        row.peers["PyTorch"] = repeat(partial(loop, job.top_k or job.threshold), USUAL, sample.error)
    return row


def edges(bench: Bench) -> Cases:
    """Selections from data on the GPU, against a tiled float32 PyTorch loop, which leaves out n and p."""
    selections = {
        f"top-{TOP_K}": (Job("gpu", top_k=TOP_K), Target("faster", 5)),
        f"threshold {THRESHOLD}": (Job("gpu", threshold=THRESHOLD), Target("faster", 3)),
    }
    for shape in bench.shapes((200_000, 512)):
        for kind, recipe in ("independent", Recipe(shape, groups=0)), (f"groups of {GROUP_ROWS}", _grouped(shape)):
            for name, (job, target) in selections.items():
                yield f"{name}, {recipe}, {kind}", partial(_select, bench, recipe, job, target)


def _file_to_edges(bench: Bench, recipe: Recipe) -> Row:
    if not bench.chosen_shapes:
        bench.require_gpu()
    output = bench.folder / "result.npy"
    flags = ["--top-k", TOP_K, "--gpu-memory", "8G", "--host-memory", "4G"]
    timing, _ = bench.command(recipe, output, *flags)
    row = Row({COMMAND: timing}, target=Target("under", 2300))
    if bench.with_peers:
        timing.error = EdgeSample(bench.data(recipe).x, TOP_K, None).error(np.load(output))
        _, report = bench.command(recipe, output, *flags, "--validate")
        row.note = f"A second run passed `--validate` with a largest error of {report['max_error']:.0e}"
    return row


def million(bench: Bench) -> Cases:
    """From a file to a `.npy` edge list, as a whole process, with `--gpu-memory 8G --host-memory 4G`."""
    for recipe in map(_grouped, bench.shapes((1_000_000, 512))):
        yield f"top-{TOP_K}, {recipe}", partial(_file_to_edges, bench, recipe)
