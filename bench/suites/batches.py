"""Many matrices in one call: stacks, rolling windows and the mean over members."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from harness import peers
from harness.bench import USUAL, Bench, Cases
from harness.data import Array, Recipe, Shape
from harness.engines import Batch, Job
from harness.reference import Sample, largest, sample_rows, to_numpy
from harness.results import Row, Target, Timing
from harness.timing import Rule, repeat

BRIEF = Rule(budget_ms=100)


class BatchSample(Sample):
    """The exact correlations among some variables in some members. Its rows count through all the members' matrices."""

    def __init__(self, members: Array, mean: bool = False) -> None:
        count, side, _ = members.shape
        self._columns = sample_rows(members[0], 64)
        chosen = np.arange(count) if mean else np.linspace(0, count - 1, 5).round().astype(int)
        each = np.array([np.corrcoef(members[index][self._columns].astype(np.float64)) for index in chosen])
        if mean:
            expected = np.tanh(np.arctanh(each.clip(-1 + 1e-7, 1 - 1e-7)).mean(axis=0))
            np.fill_diagonal(expected, 1)
            super().__init__(self._columns, expected)
        else:
            super().__init__((chosen[:, None] * side + self._columns).ravel(), np.vstack(list(each)))

    def block_error(self, block: Array) -> float:
        return largest(block.reshape(len(self.rows), -1)[:, self._columns] - self._expected)

    def block_of(self, matrix: Any) -> Array:
        return to_numpy(matrix.reshape(-1, matrix.shape[-1])[self.rows])


def _bmm(members: Any) -> Any:
    torch = peers.library("torch")
    centred = members - members.mean(dim=2, keepdim=True)
    unit = centred / centred.norm(dim=2, keepdim=True)
    result = torch.bmm(unit, unit.transpose(1, 2))
    torch.cuda.synchronize()
    return result


def _against_bmm(bench: Bench, recipe: Recipe, batch: Batch, members_of: Callable[[Any], Any], factor: float) -> Row:
    """`members_of` views an array or a tensor as members x variables x observations."""
    bench.require_gpu()
    x = bench.data(recipe).x
    sample = BatchSample(members_of(x))
    row = Row(bench.engines(recipe, Job("gpu", batch=batch), sample, BRIEF), target=Target("faster", factor))
    if bench.with_peers:
        row.peers["PyTorch"] = repeat(partial(_bmm, members_of(peers.to_gpu(x))), BRIEF, sample.matrix_error)
    return row


def _windows_of(x: Any, window: int) -> Any:
    windows = sliding_window_view(x, window, axis=1) if isinstance(x, np.ndarray) else x.unfold(1, window, 1)
    return windows.swapaxes(0, 1)


def _stack(bench: Bench, count: int, shape: Shape, factor: float) -> Row:
    recipe = Recipe((count * shape[0], shape[1]))
    return _against_bmm(bench, recipe, Batch(members=count), lambda x: x.reshape(count, *shape), factor)


def _windows(bench: Bench, count: int, shape: Shape) -> Row:
    rows, window = shape
    recipe = Recipe((rows, count + window - 1))
    return _against_bmm(bench, recipe, Batch(window=window), partial(_windows_of, window=window), 2)


def _windows_on_cpu(bench: Bench, recipe: Recipe, window: int) -> Row:
    x = bench.data(recipe).x
    sample = BatchSample(_windows_of(x, window))
    ours = bench.engines(recipe, Job(device="cpu", batch=Batch(window=window)), sample)
    row = Row(ours, target=Target("faster", 20), tolerance=1e-12)
    if bench.with_peers:
        rolling = peers.library("pandas").DataFrame(x.T).rolling(window)
        incomplete_rows = (window - 1) * len(x)
        row.peers["pandas"] = repeat(
            rolling.corr, USUAL.on_cpu(), lambda frame: sample.matrix_error(frame.to_numpy()[incomplete_rows:])
        )
    return row


def _mean(bench: Bench, count: int, shape: Shape) -> Row:
    bench.require_gpu()
    recipe = Recipe((count * shape[0], shape[1]))
    sample = BatchSample(bench.data(recipe).x.reshape(count, *shape), mean=True)
    ours = bench.engines(recipe, Job("gpu", batch=Batch(members=count, mean=True)), sample, BRIEF)
    one_sample = Sample.of(bench.data(Recipe(shape)).x)
    one = bench.engines(Recipe(shape), Job("gpu"), one_sample, BRIEF, only=next(iter(ours))).popitem()[1]
    return Row(ours, {"the single results": Timing(count * one.ms, one.runs, one.error)}, Target("within", 1.5))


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
        recipe = Recipe(shape, "float64")
        yield f"windows of 60 over {recipe}, on the CPU", partial(_windows_on_cpu, bench, recipe, 60)
