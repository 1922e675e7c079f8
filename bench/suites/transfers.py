"""Inputs in the forms that users keep them in: by columns, as small integers, pinned, sparse, or as genotypes."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness import peers
from harness.bench import USUAL, Bench, Cases
from harness.data import Recipe, Shape, require_space
from harness.engines import Job
from harness.reference import Sample, correlate, sample_rows
from harness.results import COMMAND, CPP, PYTHON, Row, Target, Timing
from harness.timing import Rule, format_profile, parse_profile, repeat, run_process

FEW_CALLS = Rule(budget_ms=100)
FEW_CORES = 4
TALL_BUDGET = "64M"
FILLED_ONE_IN = 20
CELLS_PER_CHUNK = 25_000
PLINK_MAGIC = b"\x6c\x1b\x01"
# The value of each of PLINK's two-bit codes.
PLINK_VALUES = np.array([2, np.nan, 1, 0])


def _warm(bench: Bench, x: Any, sample: Sample, rule: Rule = USUAL, **options: Any) -> Timing:
    bench.require_gpu()
    corr = peers.library("corr")
    timing = repeat(partial(corr.correlate, x, device="gpu", **options), rule, sample.matrix_error)
    timing.profile = format_profile(corr.last_report())
    return timing


def _process(bench: Bench, path: Path, sample: Sample, *flags: object) -> Timing:
    output = bench.folder / "result.npy"
    ms, _ = run_process([bench.program, "--input", path, "--out", output, "--quiet", *flags])
    timing = Timing(ms, error=sample.matrix_error(np.load(output, mmap_mode="r")))
    output.unlink()
    return timing


def _in_parts(count: int, step: int, fill: Callable[[slice, np.random.Generator], None]) -> None:
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda at: fill(slice(at, at + step), np.random.default_rng(at)), range(0, count, step)))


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


def _write_plink(path: Path, shape: Shape, uncalled: float) -> Sample:
    """Writes the three files, and gives the exact correlations of some of the variants."""
    variants, samples = shape
    packed = np.empty((variants, -(-samples // 4)), np.uint8)

    def fill(part: slice, random: np.random.Generator) -> None:
        cells = packed[part].reshape(-1)
        cells[:] = random.integers(256, size=len(cells), dtype=np.uint8)
        # Turns the code for a gap, 01, into 11. A gap then goes into the first sample of some of the bytes.
        cells |= (cells & 0x55) << 1
        gaps = random.integers(len(cells), size=round(4 * uncalled * len(cells)))
        cells[gaps] = cells[gaps] & 0xFC | 1

    _in_parts(variants, 16, fill)
    with path.open("wb") as file:
        file.write(PLINK_MAGIC)
        file.write(packed.data)
    path.with_suffix(".bim").write_text("".join(f"1 rs{i} 0 {i + 1} A G\n" for i in range(variants)))
    path.with_suffix(".fam").write_text("".join(f"f{i} s{i} 0 0 0 -9\n" for i in range(samples)))
    rows = sample_rows(packed, 16)
    codes = packed[rows, :, None] >> np.arange(0, 8, 2, dtype=np.uint8) & 3
    return Sample(rows, correlate(PLINK_VALUES[codes.reshape(len(rows), -1)[:, :samples]], "pearson"))


def _linkage(bench: Bench, shape: Shape, uncalled: float, target: Target) -> Row:
    bench.require_gpu()
    require_space(bench.folder, shape[0] * (shape[1] // 4 + 4 * shape[0]))
    path = bench.folder / "result.bed"
    sample = _write_plink(path, shape, uncalled)
    return Row({COMMAND: _process(bench, path, sample, "--device", "gpu")}, target=target)


def _counts(shape: Shape) -> tuple[Any, Sample]:
    """Cells x genes in CSR, where each cell has a count for one gene in each run of FILLED_ONE_IN."""
    genes, cells = shape
    runs = genes // FILLED_ONE_IN
    indices, counts = np.empty((cells, runs), np.int32), np.empty((cells, runs), np.float32)

    def fill(part: slice, random: np.random.Generator) -> None:
        size = indices[part].shape
        indices[part] = random.integers(FILLED_ONE_IN, size=size, dtype=np.uint8)
        indices[part] += FILLED_ONE_IN * np.arange(runs, dtype=np.int32)
        counts[part] = random.integers(1, 9, size=size, dtype=np.uint8)

    _in_parts(cells, 2048, fill)
    rows = np.linspace(0, runs * FILLED_ONE_IN - 1, 16).round().astype(np.int64)
    dense = np.where(indices[:, rows // FILLED_ONE_IN] == rows, counts[:, rows // FILLED_ONE_IN], 0).T
    starts = np.arange(cells + 1) * runs
    matrix = peers.library("scipy.sparse").csr_matrix((counts.ravel(), indices.ravel(), starts), (cells, genes))
    return matrix, Sample(rows, correlate(dense.astype(np.float64), "pearson"))


def _torch_by_chunks(matrix: Any) -> Any:
    """Sends each chunk of cells sparse, makes it dense on the GPU, and adds up its products."""
    torch = peers.library("torch")
    cells, genes = matrix.shape
    products, totals = torch.zeros(genes, genes, device="cuda"), torch.zeros(genes, device="cuda")
    for first in range(0, cells, CELLS_PER_CHUNK):
        starts = matrix.indptr[first : first + CELLS_PER_CHUNK + 1]
        entries = slice(starts[0], starts[-1])
        parts = map(peers.to_gpu, (starts - starts[0], matrix.indices[entries], matrix.data[entries]))
        chunk = torch.sparse_csr_tensor(*parts, (len(starts) - 1, genes)).to_dense()
        products.addmm_(chunk.T, chunk)
        totals += chunk.sum(0)
    products.addr_(totals, totals, alpha=-1 / cells)
    norms = products.diagonal().sqrt()
    return products.div_(norms[:, None]).div_(norms).cpu().numpy()


def _single_cells(bench: Bench, shape: Shape) -> Row:
    bench.require_gpu()
    matrix, sample = _counts(shape)
    row = Row({PYTHON: _warm(bench, matrix, sample, FEW_CALLS, by="columns")}, target=Target("faster", 4))
    stored = matrix.data.nbytes + matrix.indices.nbytes
    peak = 1 + (peers.library("corr").last_report()["peak_host_bytes"] + 4 * shape[0] ** 2) / stored
    verdict = "met" if peak < 2 else "missed"
    row.note = f"With input and result, host memory is {peak:.2f}x the sparse data; the target, under 2x, is {verdict}"
    if bench.with_peers:
        # A first chunk loads the libraries, so that one call of many seconds is enough.
        _torch_by_chunks(matrix[:100])
        once = Rule(first_stands_ms=0)
        row.peers["PyTorch by dense chunks"] = repeat(partial(_torch_by_chunks, matrix), once, sample.matrix_error)
    return row


def genetics(bench: Bench) -> Cases:
    """Genotypes from a PLINK file to a file, as a whole process; single cells from CSR in host memory, warm."""
    for shape in bench.shapes((20_000, 500_000)):
        yield f"LD, {Recipe(shape)}", partial(_linkage, bench, shape, 0, Target("under", 2500))
        yield f"LD, {Recipe(shape)}, 1% uncalled", partial(_linkage, bench, shape, 0.01, Target("under", 5000))
        yield f"Genes x cells, {Recipe(shape)}, 5% filled", partial(_single_cells, bench, shape)
