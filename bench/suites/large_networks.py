"""Long lists, millions of edges and summaries."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from harness import peers
from harness.bench import USUAL, Bench, Cases
from harness.data import Array, Recipe
from harness.engines import Job
from harness.reference import EdgeSample, Sample
from harness.results import Row, Target, Timing
from harness.timing import repeat

GROUP_ROWS = 20
# With 512 observations, chance gives one pair in 150 this strength.
THRESHOLD = 0.12
LEVEL = 0.01
PEER_TILE_ROWS = 8192
SUMMARIES = ("strength", "degree", "mean", "mean-z", "rms")


def _torch_strips(x: Any, half: bool, reduce: Callable[[Any], Any]) -> list[Any]:
    """The leanest loop: it reduces |r| a strip at a time, and keeps no signs."""
    torch = peers.library("torch")
    unit = torch.nn.functional.normalize(x - x.mean(dim=1, keepdim=True), dim=1)
    unit = unit.half() if half else unit
    results = [reduce((strip @ unit.T).abs_()) for strip in unit.split(PEER_TILE_ROWS)]
    torch.cuda.synchronize()
    return results


class _OnGpu:
    """The measurements of data on the GPU. Several cases are compared with top-10, which is timed once."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._sample = lru_cache(maxsize=2)(lambda recipe: EdgeSample(bench.data(recipe).x, None, None))
        self._ours = cache(self._time)

    def _time(self, recipe: Recipe, job: Job) -> dict[str, Timing]:
        self._bench.require_gpu()
        return self._bench.engines(recipe, job, self._sample(recipe).judging(job.top_k, job.threshold))

    def alone(self, recipe: Recipe, job: Job, target: Target) -> Row:
        return Row(self._ours(recipe, job), target=target)

    def beside_torch(self, recipe: Recipe, job: Job, target: Target, half: bool = False) -> Row:
        row = self.alone(recipe, job, target)
        if not self._bench.with_peers:
            return row
        x = peers.to_gpu(self._bench.data(recipe).x)
        if job.threshold:
            error = self._sample(recipe).judging(None, job.threshold).error
            timing = repeat(partial(peers.torch_threshold, x, job.threshold), USUAL, error)
        else:
            k = job.top_k
            timing = repeat(partial(_torch_strips, x, half, lambda r: r.topk(k + 1) if k else r.sum(dim=1)), USUAL)
        row.peers["PyTorch in fp16, not exact" if half else "PyTorch"] = timing
        del x
        peers.library("torch").cuda.empty_cache()
        return row

    def beside_top_10(self, recipe: Recipe, job: Job, target: Target, usual: Recipe) -> Row:
        top_10 = next(iter(self._ours(usual, Job("gpu", top_k=10)).values()))
        return Row(self._ours(recipe, job), {"corr's top-10 of the usual data": top_10}, target)


def on_gpu(bench: Bench) -> Cases:
    """Edges and summaries of data on the GPU, against tiled PyTorch loops, which leave out n and p."""
    cases = _OnGpu(bench)
    top_10, top_100, top_1000 = (Job("gpu", top_k=k) for k in (10, 100, 1000))
    strong, significant = Job("gpu", threshold=THRESHOLD), Job("gpu", fdr=LEVEL)
    strength = Job("gpu", summary=("strength",))
    for rows, columns in bench.shapes((200_000, 512)):
        data = Recipe((rows, columns), groups=max(1, rows // GROUP_ROWS))
        yield f"top-10, {data}", partial(cases.beside_torch, data, top_10, Target("faster", 5), half=True)
        yield f"top-100, {data}", partial(cases.beside_top_10, data, top_100, Target("within", 2.5), data)
        yield f"top-1000, {data}", partial(cases.beside_torch, data, top_1000, Target("faster", 2))
        yield f"threshold {THRESHOLD}, {data}", partial(cases.beside_torch, data, strong, Target("faster", 2))
        yield f"FDR {LEVEL}, {data}", partial(cases.beside_top_10, data, significant, Target("within", 4), data)
        yield f"strength, {data}", partial(cases.beside_torch, data, strength, Target("faster", 6))
        tied = replace(data, groups=16, kind="near ties")
        yield f"top-10, {tied}", partial(cases.beside_top_10, tied, top_10, Target("within", 4), data)
        data = replace(data, shape=(rows // 2, columns))
        gappy = replace(data, missing=0.01)
        yield f"top-10 with 1% gaps, {data}", partial(cases.beside_top_10, gappy, top_10, Target("within", 8), data)
    if not bench.chosen_shapes:
        cells = Recipe((500_000, 50), groups=30)
        yield f"top-15, {cells}", partial(cases.alone, cells, Job("gpu", top_k=15), Target("under", 200))


def _numpy_top_k(x: Array, k: int) -> dict[str, Array]:
    r = np.corrcoef(x, dtype=x.dtype)
    np.fill_diagonal(r, 0)
    weakness = -np.abs(r)
    best = np.argpartition(weakness, k - 1, axis=1)[:, :k]
    best = np.take_along_axis(best, np.take_along_axis(weakness, best, axis=1).argsort(axis=1), axis=1)
    return {"row": np.arange(len(x)).repeat(k), "col": best.ravel(), "r": np.take_along_axis(r, best, axis=1).ravel()}


def _long_lists(bench: Bench, recipe: Recipe) -> Row:
    x = bench.data(recipe).x
    k = min(1000, len(x) - 1)
    sample = EdgeSample(x, k, None)
    row = Row(bench.engines(recipe, Job(device="cpu", top_k=k), sample), target=Target("faster", 2))
    if bench.with_peers:
        row.peers["NumPy"] = repeat(partial(_numpy_top_k, x, k), USUAL.on_cpu(), sample.error)
    return row


def _summaries(bench: Bench, recipe: Recipe) -> Row:
    x = bench.data(recipe).x
    ours = bench.engines(recipe, Job(device="cpu", summary=SUMMARIES), EdgeSample(x, None, None))
    matrix = bench.engines(recipe, Job(device="cpu"), Sample.of(x), only=next(iter(ours)))
    return Row(ours, {"corr's matrix": next(iter(matrix.values()))}, Target("within", 1.3))


def on_cpu(bench: Bench) -> Cases:
    """On the CPU: long lists against NumPy's `corrcoef`, `argpartition` and a sort; summaries against the matrix."""
    for recipe in map(Recipe, bench.shapes((8000, 500))):
        yield f"top-1000, {recipe}", partial(_long_lists, bench, recipe)
        yield f"all five summaries, {recipe}", partial(_summaries, bench, recipe)
