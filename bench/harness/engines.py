"""corr's warm engine, called from C++ and from Python."""

import json
import select
import subprocess
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from harness import peers
from harness.data import Dataset
from harness.reference import EdgeSample, Sample
from harness.results import Timing
from harness.timing import TIMEOUT_S, Rule, format_profile, repeat, summarize

Place = Literal["gpu", "pinned", "fresh", "reused"]
# The layout of corr::Edge.
EDGE = np.dtype([("row", "i8"), ("col", "i8"), ("r", "f8"), ("n", "i8"), ("p", "f8"), ("q", "f8")])


@dataclass(frozen=True)
class Batch:
    members: int = 0
    """The input's rows are those of so many matrices, one below the other."""
    window: int = 0
    mean: bool = False


@dataclass(frozen=True)
class Job:
    place: Place = "fresh"
    """Input and result on the GPU or pinned; or pageable, with a new result array for each call or one for all."""
    device: str = "gpu"
    batch: Batch | None = field(default=None, kw_only=True)
    method: str = "pearson"
    math: str = "auto"
    tested: bool = False
    """Whether a matrix comes with n and p. From Python it then is always a new one."""
    top_k: int | None = None
    threshold: float | None = None
    fdr: float | None = None
    summary: tuple[str, ...] = ()
    """The first, which is checked, must be `strength`."""
    memory_budget: int = 0
    """Bytes, on the GPU and on the host alike; 0 leaves it to corr."""
    by: Literal["rows", "columns"] = "rows"
    options: tuple[tuple[str, str], ...] = ()
    """Further options of a matrix, by their names."""


def _edge_error(job: Job, sample: EdgeSample, edges: Any, count: int) -> float:
    return sample.fdr_error(edges, job.fdr, count) if job.fdr else sample.error(edges)


class CppEngine:
    """Talks to engine_timer, and starts it anew if it dies."""

    def __init__(self, program: Path, folder: Path) -> None:
        self._program = program
        self._output = folder / "timer-output"
        self._process: subprocess.Popen[str] | None = None

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None

    def _ask(self, request: dict[str, Any]) -> Any:
        pipe = subprocess.PIPE
        self._process = self._process or subprocess.Popen([self._program], stdin=pipe, stdout=pipe, text=True)
        assert self._process.stdin and self._process.stdout
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answered = select.select([self._process.stdout], [], [], TIMEOUT_S)[0]
        line = self._process.stdout.readline() if answered else ""
        reply = json.loads(line) if line else {"error": "it died" if answered else f"no reply in {TIMEOUT_S} s"}
        if "error" in reply:
            # A failed kernel spoils the whole CUDA context.
            self.close()
            raise RuntimeError(f"engine_timer: {reply['error']}")
        return reply

    def time(self, data: Dataset, job: Job, rule: Rule, sample: Sample | EdgeSample) -> Timing:
        request = {
            **asdict(job),
            "input": str(data.path),
            "rows": data.x.shape[0],
            "columns": data.x.shape[1],
            "type": data.x.dtype.name,
            "rule": asdict(rule),
            "sample": sample.rows.tolist(),
            "output": str(self._output),
        }
        reply = self._ask(request)
        timing = summarize(reply["ms"])
        timing.profile = format_profile(reply)
        if isinstance(sample, Sample) and job.tested:
            timing.error = sample.tested_error(data.x, np.fromfile(self._output, np.float64))
        elif isinstance(sample, Sample):
            timing.error = sample.block_error(np.fromfile(self._output, np.float64))
        elif job.summary:
            timing.error = sample.strength_error(np.fromfile(self._output, np.float64)[:: len(job.summary)])
        else:
            timing.error = _edge_error(job, sample, np.fromfile(self._output, EDGE), reply["edges"])
        self._output.unlink()
        return timing

    def time_sparse(self, matrix: Any, job: Job, rule: Rule, sample: Sample) -> tuple[Timing, int]:
        """For float32 CSR of observations x variables. Also gives the most memory that the process has held."""
        path = self._output.with_name("result.csr")
        with path.open("wb") as file:
            for array in matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data:
                file.write(array.data)
        sizes = {"rows": matrix.shape[1], "columns": matrix.shape[0], "entries": matrix.nnz, "type": "float32"}
        files = {"input": str(path), "output": str(self._output)}
        reply = self._ask({**asdict(job), **sizes, **files, "rule": asdict(rule), "sample": sample.rows.tolist()})
        timing = summarize(reply["ms"])
        timing.profile = format_profile(reply)
        timing.error = sample.block_error(np.fromfile(self._output, np.float64))
        return timing, reply["peak_resident_bytes"]


class PythonEngine:
    def time(self, data: Dataset, job: Job, rule: Rule, sample: Sample | EdgeSample) -> Timing:
        corr = peers.library("corr")
        x = peers.to_gpu(data.x) if job.place == "gpu" else peers.pinned(data.x) if job.place == "pinned" else data.x
        options = {"method": job.method, "device": job.device, "math": job.math, "by": job.by}
        options.update(job.options)
        if isinstance(sample, Sample) and job.batch:
            members = x.reshape(job.batch.members, -1, x.shape[1]) if job.batch.members else x
            function = corr.mean if job.batch.mean else corr.rolling if job.batch.window else corr.correlate
            window = [job.batch.window] if job.batch.window else []
            timing = repeat(partial(function, members, *window, **options), rule, sample.matrix_error)
        elif isinstance(sample, Sample) and job.tested:
            call = partial(corr.test, x, **options)
            timing = repeat(
                call, rule, lambda found: sample.tested_error(data.x, np.stack([*map(sample.block_of, found)]))
            )
        elif isinstance(sample, Sample):
            out = np.full((len(x), len(x)), np.nan, data.x.dtype) if job.place in ("reused", "pinned") else None
            if out is not None and job.place == "pinned":
                out = peers.pinned(out)
            timing = repeat(partial(corr.correlate, x, out=out, **options), rule, sample.matrix_error)
        elif job.top_k:
            timing = repeat(partial(corr.top_k, x, job.top_k, **options), rule, sample.error)
        elif job.summary:
            call = partial(corr.summary, x, list(job.summary), **options)
            timing = repeat(call, rule, lambda found: sample.strength_error(found["strength"]))
        else:
            call = partial(corr.pairs, x, threshold=job.threshold, fdr=job.fdr, **options)
            timing = repeat(call, rule, lambda edges: _edge_error(job, sample, edges, len(edges["row"])))
        timing.profile = format_profile(corr.last_report())
        return timing
