"""Many matrices in one call: stacks, rolling windows and the mean over members."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from harness import peers
from harness.bench import USUAL, Bench, Cases
from harness.data import Array, Recipe, Shape, generate
from harness.reference import Sample, sample_rows, to_numpy
from harness.results import PYTHON, Row, Target, Timing
from harness.timing import Rule, format_profile, repeat

BRIEF = Rule(budget_ms=100)


def _ours(call: Callable[[], Any], rule: Rule, error_of: Callable[[Any], float]) -> Timing:
    timing = repeat(call, rule, error_of)
    timing.profile = format_profile(peers.library("corr").last_report())
    return timing


def _random_on_gpu(bench: Bench, *shape: int) -> Any:
    """Rows that share a factor, so that r is near 0.5."""
    bench.require_gpu()
    torch = peers.library("torch")
    torch.manual_seed(1)
    return torch.randn(shape, device="cuda").add_(torch.randn((*shape[:-2], 1, shape[-1]), device="cuda"))


def _error_of_stack(members: Any) -> Callable[[Any], float]:
    """For the first, the last and some members between."""
    chosen = np.linspace(0, len(members) - 1, 5).round().astype(int).tolist()
    samples = {index: Sample.of(to_numpy(members[index])) for index in chosen}
    return lambda result: max(sample.matrix_error(result[index]) for index, sample in samples.items())


def _bmm(members: Any) -> Any:
    torch = peers.library("torch")
    centred = members - members.mean(dim=2, keepdim=True)
    unit = centred / centred.norm(dim=2, keepdim=True)
    result = torch.bmm(unit, unit.transpose(1, 2))
    torch.cuda.synchronize()
    return result


def _against_bmm(bench: Bench, call: Callable[[], Any], members: Any, factor: float) -> Row:
    error_of = _error_of_stack(members)
    row = Row({PYTHON: _ours(call, BRIEF, error_of)}, target=Target("faster", factor))
    if bench.with_peers:
        row.peers["PyTorch"] = repeat(partial(_bmm, members), BRIEF, error_of)
    return row


def _stack(bench: Bench, count: int, shape: Shape, factor: float) -> Row:
    x = _random_on_gpu(bench, count, *shape)
    return _against_bmm(bench, partial(peers.library("corr").correlate, x), x, factor)


def _windows(bench: Bench, count: int, shape: Shape) -> Row:
    rows, window = shape
    x = _random_on_gpu(bench, rows, count + window - 1)
    members = x.unfold(1, window, 1).transpose(0, 1)
    return _against_bmm(bench, partial(peers.library("corr").rolling, x, window), members, 2)


def _windows_on_cpu(bench: Bench, shape: Shape, window: int) -> Row:
    x = generate(Recipe(shape, "float64"))
    error_of = _error_of_stack(np.lib.stride_tricks.sliding_window_view(x, window, axis=1).swapaxes(0, 1))
    call = partial(peers.library("corr").rolling, x, window, device="cpu")
    row = Row({PYTHON: _ours(call, USUAL, error_of)}, target=Target("faster", 20), tolerance=1e-12)
    if bench.with_peers:
        rolling = peers.library("pandas").DataFrame(x.T).rolling(window)
        row.peers["pandas"] = repeat(
            rolling.corr,
            USUAL.on_cpu(),
            lambda frame: error_of(frame.to_numpy().reshape(-1, len(x), len(x))[window - 1 :]),
        )
    return row


def _sample_of_mean(members: Sequence[Any]) -> Sample:
    rows = sample_rows(to_numpy(members[0]))
    each: Array = np.array([np.corrcoef(to_numpy(member[rows]).astype(np.float64)) for member in members])
    mean = np.tanh(np.arctanh(each.clip(-1 + 1e-7, 1 - 1e-7)).mean(axis=0))
    np.fill_diagonal(mean, 1)
    return Sample(rows, mean)


def _mean(bench: Bench, count: int, shape: Shape) -> Row:
    corr = peers.library("corr")
    members = [_random_on_gpu(bench, *shape) for _ in range(count)]
    ours = _ours(partial(corr.mean, members), BRIEF, _sample_of_mean(members).matrix_error)
    out = peers.library("torch").empty(shape[0], shape[0], device="cuda")
    singles = repeat(lambda: [corr.correlate(member, out=out) for member in members], BRIEF)
    return Row({PYTHON: ours}, {"the single results": singles}, Target("within", 1.5))


def batches(bench: Bench) -> Cases:
    """Stacks, windows and means, with data and result on the GPU unless marked."""
    for count, usual, factor in (1000, (400, 1200), 3), (100_000, (16, 60), 2):
        for shape in bench.shapes(usual):
            yield f"{count:,} members of {Recipe(shape)}", partial(_stack, bench, count, shape, factor)
    for shape in bench.shapes((500, 250)):
        yield f"2,500 windows of {Recipe(shape)}", partial(_windows, bench, 2500, shape)
    for shape in bench.shapes((20000, 1200)):
        yield f"the mean of 20 members of {Recipe(shape)}", partial(_mean, bench, 20, shape)
    for shape in bench.shapes((100, 2500)):
        yield f"windows of 60 over {Recipe(shape, 'float64')}, on the CPU", partial(_windows_on_cpu, bench, shape, 60)
