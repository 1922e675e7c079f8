"""Brain images and single-cell files, against the programs and libraries that their fields read them with."""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness import genetic_data, peers
from harness.bench import Bench, Cases
from harness.data import Array, Recipe, Shape, generate, require_space
from harness.reference import Sample, largest, sample_rows
from harness.results import COMMAND, Row, Target, Timing
from harness.timing import Rule, repeat, run_process

GRID_SIDE = 64


def _dconn(bench: Bench, recipe: Recipe) -> Row:
    nib = peers.library("nibabel")
    x = bench.data(recipe).x
    require_space(bench.folder, x.nbytes + 4 * len(x) ** 2)
    path, output = bench.folder / "result.dtseries.nii", bench.folder / "result.dconn.nii"
    models = nib.cifti2.BrainModelAxis.from_surface(np.arange(len(x)), len(x), "CortexLeft")
    image = nib.Cifti2Image(x.T, (nib.cifti2.SeriesAxis(0, 0.72, x.shape[1]), models))
    image.nifti_header.set_intent("ConnDenseSeries")
    nib.save(image, path)
    sample = Sample.of(x)

    def checked(timing: Timing) -> Timing:
        timing.error = sample.matrix_error(np.asanyarray(nib.load(output).dataobj))
        output.unlink()
        return timing

    row = Row({COMMAND: checked(bench.command_on(path, output, "--device", "cpu")[0])}, target=Target("faster", 4))
    if bench.with_peers:
        ms, _ = run_process([peers.program("wb_command"), "-cifti-correlation", path, output])
        row.peers["wb_command"] = checked(Timing(ms))
    return row


def dconn(bench: Bench) -> Cases:
    """From .dtseries.nii to .dconn.nii on the CPU, as whole processes."""
    for recipe in map(Recipe, bench.shapes((10_000, 1200))):
        yield str(recipe), partial(_dconn, bench, recipe)


def _read(bench: Bench, path: Path, rows: Array, values: Array, peer: tuple[str, Callable[[], Any]]) -> Row:
    """`values` are those of the variables `rows`. An untimed run correlates all variables with the first of them."""
    seed, output = bench.folder / "result.seed.npy", bench.folder / "result.npy"
    np.save(seed, values[0])
    flags = ["--with", seed, "--device", "cpu"]
    rule = Rule(budget_ms=200).on_cpu()
    ours = repeat(partial(run_process, [bench.program, "--input", path, *flags, "--dry-run"]), rule)
    bench.command_on(path, output, *flags)
    ours.error = largest(np.load(output)[rows, 0] - np.corrcoef(values)[0])
    row = Row({COMMAND: ours}, target=Target("faster", 1), note=f"The file has {path.stat().st_size / 1e6:,.0f} MB")
    if bench.with_peers:
        row.peers[peer[0]] = repeat(peer[1], rule)
    return row


def _h5ad(bench: Bench, shape: Shape, compression: str | None) -> Row:
    anndata = peers.library("anndata")
    matrix, sample = genetic_data.counts(shape)
    path = bench.folder / "result.h5ad"
    anndata.AnnData(matrix).write_h5ad(path, compression=compression, compression_opts=compression and 1)
    values = matrix[:, sample.rows].toarray().T
    return _read(bench, path, sample.rows, values, ("anndata", partial(anndata.read_h5ad, path)))


def _matrix_market(bench: Bench, shape: Shape) -> Row:
    scipy_io = peers.library("scipy.io")
    matrix, sample = genetic_data.counts(shape)
    path = bench.folder / "result.mtx.gz"
    with gzip.open(path, "wb", compresslevel=1) as file:
        scipy_io.mmwrite(file, matrix.T.astype(np.int32))
    values = matrix[:, sample.rows].toarray().T
    return _read(bench, path, sample.rows, values, ("SciPy", partial(scipy_io.mmread, path)))


def _nifti(bench: Bench, shape: Shape) -> Row:
    nib = peers.library("nibabel")
    slices = -(-shape[0] // GRID_SIDE**2)
    x = (1000 + 20 * generate(Recipe((slices * GRID_SIDE**2, shape[1])))).astype(np.int16)
    path = bench.folder / "result.nii.gz"
    nib.save(nib.Nifti1Image(x.reshape(slices, GRID_SIDE, GRID_SIDE, -1).transpose(2, 1, 0, 3), np.eye(4)), path)
    rows = sample_rows(x, 16)
    return _read(bench, path, rows, x[rows], ("nibabel", lambda: np.asanyarray(nib.load(path).dataobj)))


def reading(bench: Bench) -> Cases:
    """Reading a whole file: corr as a process with `--dry-run`, against a call of a library that is already loaded."""
    for shape in bench.shapes((20_000, 20_000)):
        yield f".h5ad, {Recipe(shape)}, 5% filled", partial(_h5ad, bench, shape, None)
        yield f".h5ad with gzip, {Recipe(shape)}, 5% filled", partial(_h5ad, bench, shape, "gzip")
    for shape in bench.shapes((20_000, 5000)):
        yield f".mtx.gz, {Recipe(shape)}, 5% filled", partial(_matrix_market, bench, shape)
    for shape in bench.shapes((32 * GRID_SIDE**2, 200)):
        yield f".nii.gz, {Recipe(shape, 'int16')}", partial(_nifti, bench, shape)
