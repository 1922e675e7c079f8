"""What weights and regression add to a job, and both against nilearn."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from harness import peers, reference
from harness.bench import USUAL, Bench, Cases
from harness.data import Array, Recipe, generate
from harness.engines import Job, Place
from harness.reference import Sample
from harness.results import Row, Target, Timing
from harness.timing import repeat

SHAPE = (20_000, 1000)
NILEARN_SHAPE = (10_000, 300)


def _confounds(count: int, observations: int) -> Array:
    """A row for each observation. They drift, as head motion does."""
    return generate(Recipe((observations, count), "float64", groups=0), seed=7).cumsum(axis=0)


def _with_file(bench: Bench, job: Job, option: str, values: Array) -> Job:
    path = bench.folder / f"{option}.npy"
    np.save(path, values)
    return replace(job, options=((option, str(path)),))


def _sample_of_residuals(x: Array, confounds: Array) -> Sample:
    rows = reference.sample_rows(x, 64)
    design = np.column_stack([np.ones(len(confounds)), confounds])
    left = x[rows].astype(np.float64)
    for row in left:
        seen = np.isfinite(row)
        row[seen] -= design[seen] @ np.linalg.lstsq(design[seen], row[seen], rcond=None)[0]
    return Sample(rows, reference.correlate(left, "pearson"))


def _timed(bench: Bench, recipe: Recipe, job: Job, sample: Sample) -> dict[str, Timing]:
    """On the CPU these jobs take seconds, so only one caller runs them."""
    return bench.engines(recipe, job, sample, only=next(iter(bench.callers), None) if job.device == "cpu" else None)


@cache
def _plain(bench: Bench, recipe: Recipe, job: Job) -> dict[str, Timing]:
    return {"the plain job": next(iter(_timed(bench, recipe, job, Sample.of(bench.data(recipe).x)).values()))}


def _regressed(bench: Bench, recipe: Recipe, job: Job, count: int, factor: float) -> Row:
    confounds = _confounds(count, recipe.shape[1])
    sample = _sample_of_residuals(bench.data(recipe).x, confounds)
    ours = _timed(bench, recipe, _with_file(bench, job, "regress", confounds), sample)
    return Row(ours, _plain(bench, recipe, job), Target("within", factor))


def _weighted(bench: Bench, recipe: Recipe, job: Job) -> Row:
    x = bench.data(recipe).x
    weights = np.random.default_rng(3).uniform(0.1, 2, len(x.T))
    rows = reference.sample_rows(x)
    covariance = np.cov(x[rows], aweights=weights)
    spreads = np.sqrt(covariance.diagonal())
    sample = Sample(rows, covariance / np.outer(spreads, spreads))
    ours = _timed(bench, recipe, _with_file(bench, job, "weights", weights), sample)
    return Row(ours, _plain(bench, recipe, job), Target("within", 1.5))


def _nilearn(x: Array, confounds: Array) -> Array:
    clean = peers.library("nilearn.signal").clean(x.T, confounds=confounds, detrend=False, standardize=None)
    return np.asarray(np.corrcoef(clean.T))


def _against_nilearn(bench: Bench, recipe: Recipe) -> Row:
    x, confounds = bench.data(recipe).x, _confounds(36, recipe.shape[1])
    sample = _sample_of_residuals(x, confounds)
    ours = _timed(bench, recipe, _with_file(bench, Job(device="cpu"), "regress", confounds), sample)
    row = Row(ours, target=Target("faster", 5))
    if bench.with_peers:
        peers.library("nilearn")
        row.peers["nilearn"] = repeat(partial(_nilearn, x, confounds), USUAL.on_cpu(), sample.matrix_error)
    return row


def _cases(bench: Bench, job: Job, where: str) -> Cases:
    for shape in bench.shapes(SHAPE):
        whole, gappy = Recipe(shape), Recipe(shape, missing=0.01)
        yield f"36 regressors, {whole}{where}", partial(_regressed, bench, whole, job, 36, 1.5)
        yield f"weights, {whole}{where}", partial(_weighted, bench, whole, job)
        yield f"10 regressors, {gappy}, 1% missing{where}", partial(_regressed, bench, gappy, job, 10, 2)


def on_gpu(bench: Bench) -> Cases:
    """Regression and weights on the GPU, against the same job without them."""
    places: dict[Place, str] = {"reused": ", host to host", "gpu": ", data and result on the GPU"}
    for place, where in places.items():
        yield from _cases(bench, Job(place), where)


def on_cpu(bench: Bench) -> Cases:
    """Regression and weights on the CPU, against the same job without them and against nilearn."""
    yield from _cases(bench, Job("reused", device="cpu"), "")
    for recipe in map(Recipe, bench.shapes(NILEARN_SHAPE)):
        yield f"36 regressors, {recipe}, against signal.clean and np.corrcoef", partial(_against_nilearn, bench, recipe)
