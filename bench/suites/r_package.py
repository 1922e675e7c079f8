"""The R package against what R users have."""

import json
import os
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from harness.bench import USUAL, Bench, Cases
from harness.data import Recipe, Skipped
from harness.reference import Sample
from harness.results import Row, Target, Timing
from harness.timing import run_process, summarize

TIMER = Path(__file__).parent.parent / "r_timer.R"


def _time(bench: Bench, recipe: Recipe, library: Path, package: str, **arguments: object) -> Timing:
    x = bench.data(recipe).x
    sample = Sample.of(x)
    files = {name: bench.folder / f"result.{name}" for name in ("input", "output", "job")}
    x.tofile(files["input"])
    job = {"package": package, "arguments": arguments, "shape": x.shape, "rows": sample.rows.tolist()}
    files["job"].write_text(json.dumps(job | files | asdict(USUAL.on_cpu()), default=str))
    _, times = run_process(["env", f"R_LIBS={library}", "Rscript", TIMER, files["job"]])
    timing = summarize([float(ms) for ms in times.split()])
    timing.error = sample.block_error(np.fromfile(files["output"]))
    return timing


def _against(bench: Bench, recipe: Recipe, factor: float, peer: str, **peer_arguments: object) -> Row:
    library = bench.program.parent / "r/corrgpu.Rcheck"
    if not (library / "corrgpu").exists():
        raise Skipped("needs the package as scripts/test-r.sh installs it")
    time = partial(_time, bench, recipe, library, use="pairwise.complete.obs" if recipe.missing else "everything")
    row = Row({"R": time("corrgpu", device="cpu")}, target=Target("faster", factor), tolerance=1e-12)
    if bench.with_peers:
        row.peers[f"{peer}::cor"] = time(peer, **peer_arguments)
    return row


def r_package(bench: Bench) -> Cases:
    """`corrgpu::cor` on the CPU, from a matrix in R to a new one. WGCNA has all cores."""
    threads = len(os.sched_getaffinity(0))
    for shape in bench.shapes((5000, 200)):
        dense, gappy = Recipe(shape, "float64"), Recipe(shape, "float64", missing=0.01)
        yield str(dense), partial(_against, bench, dense, 10, "stats")
        yield f"{gappy}, 1% missing", partial(_against, bench, gappy, 3, "WGCNA", nThreads=threads)
