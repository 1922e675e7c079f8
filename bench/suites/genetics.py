"""Linkage disequilibrium from PLINK's files, and the co-expression of genes from sparse counts."""

import os
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from harness import genetic_data, peers
from harness.bench import Bench, Cases
from harness.data import Array, Recipe, Shape, Skipped, require_space
from harness.engines import CppEngine, Job
from harness.reference import correlate, largest, sample_rows
from harness.results import COMMAND, CPP, Ceiling, Row, Target, Timing
from harness.timing import Rule, repeat, run_process

CELLS_PER_CHUNK = 25_000
MOST_SPARSE_COPIES = 2
BASES_APART = 1000
LEAST_R2 = 0.2


def _whole_matrix(bench: Bench, packed: Array, samples: int, target: Target) -> Row:
    require_space(bench.folder, packed.nbytes + 4 * len(packed) ** 2)
    path, output = bench.folder / "result.bed", bench.folder / "result.npy"
    genetic_data.write_plink(path, packed, samples, BASES_APART)
    timing, _ = bench.command_on(path, output, "--device", "gpu")
    timing.error = genetic_data.sample_of_genotypes(packed, samples).matrix_error(np.load(output, mmap_mode="r"))
    return Row({COMMAND: timing}, target=target)


def _linkage_cases(bench: Bench, shape: Shape) -> Cases:
    genotypes = lru_cache(partial(genetic_data.unlinked_genotypes, shape))

    def measure(uncalled: float, target: Target) -> Row:
        bench.require_gpu()
        if uncalled:
            genetic_data.leave_uncalled(genotypes(), uncalled)
        return _whole_matrix(bench, genotypes(), shape[1], target)

    yield f"LD, {Recipe(shape)}", partial(measure, 0, Target("under", 2500))
    yield f"LD, {Recipe(shape)}, 1% uncalled", partial(measure, 0.01, Target("under", 5000))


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
    if CPP not in bench.callers:
        raise Skipped("needs engine_timer beside the corr program")
    matrix, sample = genetic_data.counts(shape)
    stored = matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes
    require_space(bench.folder, stored)
    # A process of its own, so that its peak memory is this job's.
    with closing(CppEngine(bench.program.with_name("engine_timer"), bench.folder)) as engine:
        timing, peak = engine.time_sparse(matrix, Job(), Rule(budget_ms=100), sample)
    memory = Ceiling(peak / stored, MOST_SPARSE_COPIES, "the sparse data, with the result")
    row = Row({CPP: timing}, target=Target("faster", 4), memory=memory)
    if bench.with_peers:
        # A first chunk loads the libraries, so that one call of many seconds is enough.
        _torch_by_chunks(matrix[:100])
        once = Rule(first_stands_ms=0)
        row.peers["PyTorch by dense chunks"] = repeat(partial(_torch_by_chunks, matrix), once, sample.matrix_error)
    return row


def on_gpu(bench: Bench) -> Cases:
    """Genotypes from a PLINK file to a file, as a whole process; single cells from CSR in host memory, warm."""
    for shape in bench.shapes((20_000, 500_000)):
        yield from _linkage_cases(bench, shape)
        yield f"Genes x cells, {Recipe(shape)}, 5% filled", partial(_single_cells, bench, shape)


def _listing_error(path: Path, columns: list[str], packed: Array, samples: int, reach: int) -> float:
    """For some variants: the worst of a listed r2's error, and how far a wrong or a missing pair is from the cut."""
    listing = peers.library("pandas").read_csv(path, sep=r"\s+", usecols=columns, index_col=columns[0])
    errors = []
    for row in sample_rows(packed, 12)[:-1]:
        near = genetic_data.unpack(packed[row : row + reach + 1], samples)
        exact = np.array([correlate(near[[0, other]], "pearson")[0, 1] ** 2 for other in range(1, len(near))])
        pairs = listing[listing.index == f"rs{row}"]
        listed = np.array([int(name[2:]) - row - 1 for name in pairs[columns[1]]], np.int64)
        misplaced = np.setxor1d(np.flatnonzero(exact >= LEAST_R2), listed)
        errors += [largest(pairs[columns[2]].to_numpy() - exact[listed]), largest(exact[misplaced] - LEAST_R2)]
    return max(errors)


def _within_window(bench: Bench, shape: Shape, uncalled: float, kilobases: int) -> Row:
    packed = genetic_data.linked_genotypes(shape)
    genetic_data.leave_uncalled(packed, uncalled)
    stem = bench.folder / "result"
    genetic_data.write_plink(stem.with_suffix(".bed"), packed, shape[1], BASES_APART)
    error_in = partial(_listing_error, packed=packed, samples=shape[1], reach=1000 * kilobases // BASES_APART)
    output = stem.with_suffix(".tsv")
    flags = ["--device", "cpu", "--within", f"{kilobases}kb", "--threshold", LEAST_R2**0.5, "--fields", "row,col,r2"]
    ours = min((bench.command_on(stem.with_suffix(".bed"), output, *flags)[0] for _ in range(2)), key=lambda t: t.ms)
    ours.error = error_in(output, ["row", "col", "r2"])
    row = Row({COMMAND: ours}, target=Target("faster", 2))
    if bench.with_peers:
        window = ["--ld-window", len(packed), "--ld-window-kb", kilobases, "--ld-window-r2", LEAST_R2]
        threads = ["--threads", len(os.sched_getaffinity(0))]
        command = [peers.program("plink1.9"), "--bfile", stem, "--r2", *window, *threads, "--out", stem]
        ms = min(run_process(command)[0] for _ in range(2))
        row.peers["plink1.9"] = Timing(ms, error=error_in(stem.with_suffix(".ld"), ["SNP_A", "SNP_B", "R2"]))
    return row


def against_plink(bench: Bench) -> Cases:
    """Pairs within a window with r2 of 0.2 or more, of a variant every kb, on the CPU; the better of two processes."""
    for shape in bench.shapes((40_000, 2000)):
        for uncalled, kilobases in (0, 1000), (0.01, 1000), (0, 100):
            case = f"{Recipe(shape)}, within {kilobases:,} kb" + (f", {uncalled:.0%} uncalled" if uncalled else "")
            yield case, partial(_within_window, bench, shape, uncalled, kilobases)
