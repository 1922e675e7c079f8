"""Long lists, millions of edges and summaries, called from Python."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from harness import peers
from harness.bench import USUAL, Bench, Cases
from harness.data import Array, Recipe
from harness.reference import EdgeSample, Sample, largest, sample_rows, to_numpy
from harness.results import PYTHON, Row, Target, Timing
from harness.timing import Rule, format_profile, repeat

GROUP_ROWS = 20
# With 512 observations, chance gives one pair in 150 this strength.
THRESHOLD = 0.12
LEVEL = 0.01
PEER_TILE_ROWS = 8192
SUMMARIES = ["strength", "degree", "mean", "mean-z", "rms"]

Error = Callable[[Any], float]


def _time_corr(function: str, x: Any, error: Error, rule: Rule = USUAL, **keywords: Any) -> Timing:
    corr = peers.library("corr")
    timing = repeat(partial(getattr(corr, function), x, **keywords), rule, error)
    timing.profile = format_profile(corr.last_report())
    return timing


def _strength_error(sample: EdgeSample, strengths: Any) -> float:
    """As an error of each partner's r. A variable's own 1 is not part of its strength."""
    expected = np.abs(sample.exact).sum(axis=1) - 1
    return largest(to_numpy(strengths)[sample.rows] - expected) / sample.exact.shape[1]


def _torch_strips(x: Any, half: bool, reduce: Callable[[Any], Any]) -> list[Any]:
    """The leanest loop: it reduces |r| a strip at a time, and keeps no signs."""
    torch = peers.library("torch")
    unit = torch.nn.functional.normalize(x - x.mean(dim=1, keepdim=True), dim=1)
    unit = unit.half() if half else unit
    results = [reduce((strip @ unit.T).abs_()) for strip in unit.split(PEER_TILE_ROWS)]
    torch.cuda.synchronize()
    return results


class _OnGpu:
    """The cases of one data set."""

    def __init__(self, bench: Bench, recipe: Recipe) -> None:
        bench.require_gpu()
        self._bench = bench
        self._x = peers.to_gpu(bench.data(recipe).x)
        self._sample = EdgeSample(bench.data(recipe).x, None, None)
        self.time_top_k = cache(self._time_top_k)

    def _error(self, top_k: int | None, threshold: float | None, edges: Any) -> float:
        """Brings only the sample's edges to the host."""
        torch = peers.library("torch")
        sampled = torch.zeros(len(self._x), dtype=torch.bool, device=self._x.device)
        sampled[self._sample.rows] = True
        wanted = sampled[edges["row"]]
        return self._sample.judging(top_k, threshold).error({name: edges[name][wanted] for name in ("row", "col", "r")})

    def _time_top_k(self, k: int) -> Timing:
        return _time_corr("top_k", self._x, partial(self._error, k, None), k=k)

    def _row(self, ours: Timing, target: Target, peer: str, time_peer: Callable[[], Timing]) -> Row:
        return Row({PYTHON: ours}, {peer: time_peer()} if self._bench.with_peers else {}, target)

    def top_k_beside_torch(self, k: int, half: bool, target: Target) -> Row:
        loop = partial(_torch_strips, self._x, half, lambda strip: strip.topk(k + 1))
        peer = "PyTorch in fp16, not exact" if half else "PyTorch"
        return self._row(self.time_top_k(k), target, peer, partial(repeat, loop, USUAL))

    def beside_top_10(self, ours: Timing, factor: float) -> Row:
        return self._row(ours, Target("within", factor), "corr's top-10", partial(self.time_top_k, 10))

    def top_100(self) -> Row:
        return self.beside_top_10(self.time_top_k(100), 2.5)

    def threshold(self) -> Row:
        error = partial(self._error, None, THRESHOLD)
        loop = partial(peers.torch_threshold, self._x, THRESHOLD)
        ours = _time_corr("pairs", self._x, error, threshold=THRESHOLD)
        return self._row(ours, Target("faster", 2), "PyTorch", partial(repeat, loop, USUAL, error))

    def fdr(self) -> Row:
        return self.beside_top_10(_time_corr("pairs", self._x, self._fdr_error, fdr=LEVEL), 4)

    def _fdr_error(self, edges: Any) -> float:
        """Without gaps, the edges are those of a threshold, and the weakest of them meets its own rank's limit."""
        pairs = len(self._x) * (len(self._x) - 1) / 2
        if float(edges["p"].max()) > LEVEL * len(edges["p"]) / pairs:
            return 2.0
        return self._error(None, float(edges["r"].abs().min()), edges)

    def strength(self) -> Row:
        ours = _time_corr(
            "summary", self._x, lambda found: _strength_error(self._sample, found["strength"]), what=["strength"]
        )
        loop = partial(_torch_strips, self._x, False, lambda strip: strip.sum(dim=1))
        return self._row(ours, Target("faster", 6), "PyTorch", partial(repeat, loop, USUAL))


def on_gpu(bench: Bench) -> Cases:
    """Edges and summaries of data on the GPU, against tiled PyTorch loops, which leave out n and p."""
    cases_of = lru_cache(maxsize=1)(partial(_OnGpu, bench))

    def measure(recipe: Recipe, case: Callable[[_OnGpu], Row]) -> Row:
        return case(cases_of(recipe))

    def with_gaps(recipe: Recipe) -> Row:
        ours = cases_of(replace(recipe, missing=0.01)).time_top_k(10)
        return cases_of(recipe).beside_top_10(ours, 8)

    cases: dict[str, Callable[[_OnGpu], Row]] = {
        "top-10": lambda data: data.top_k_beside_torch(10, True, Target("faster", 5)),
        "top-100": _OnGpu.top_100,
        "top-1000": lambda data: data.top_k_beside_torch(1000, False, Target("faster", 2)),
        f"threshold {THRESHOLD}": _OnGpu.threshold,
        f"FDR {LEVEL}": _OnGpu.fdr,
        "strength": _OnGpu.strength,
    }
    for rows, columns in bench.shapes((200_000, 512)):
        recipe = Recipe((rows, columns), groups=max(1, rows // GROUP_ROWS))
        for name, case in cases.items():
            yield f"{name}, {recipe}", partial(measure, recipe, case)
        recipe = replace(recipe, shape=(rows // 2, columns))
        yield f"top-10 with 1% gaps, {recipe}", partial(with_gaps, recipe)
    if not bench.chosen_shapes:
        cells = Recipe((500_000, 50), groups=30)
        yield (
            f"top-15, {cells}",
            partial(measure, cells, lambda data: Row({PYTHON: data.time_top_k(15)}, target=Target("under", 200))),
        )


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
    error = EdgeSample(x, k, None).error
    row = Row({PYTHON: _time_corr("top_k", x, error, USUAL.on_cpu(), k=k, device="cpu")}, target=Target("faster", 2))
    if bench.with_peers:
        row.peers["NumPy"] = repeat(partial(_numpy_top_k, x, k), USUAL.on_cpu(), error)
    return row


def _summaries(bench: Bench, recipe: Recipe) -> Row:
    x = bench.data(recipe).x
    sample = EdgeSample(x, None, None)
    on_cpu = partial(_time_corr, x=x, rule=USUAL.on_cpu(), device="cpu")
    ours = on_cpu("summary", error=lambda found: _strength_error(sample, found["strength"]), what=SUMMARIES)
    matrix = on_cpu("correlate", error=Sample.of(x).matrix_error)
    return Row({PYTHON: ours}, {"corr's matrix": matrix}, Target("within", 1.3))


def on_cpu(bench: Bench) -> Cases:
    """On the CPU: long lists against NumPy's `corrcoef`, `argpartition` and a sort, and summaries against the matrix."""
    for recipe in map(Recipe, bench.shapes((8000, 500))):
        yield f"top-1000, {recipe}", partial(_long_lists, bench, recipe)
        yield f"all five summaries, {recipe}", partial(_summaries, bench, recipe)
