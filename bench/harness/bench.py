"""What a suite works with: the settings of this run, its data, and corr in its three forms."""

import importlib.util
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from harness import machine, peers
from harness.data import Dataset, Recipe, Shape, Skipped
from harness.engines import CppEngine, Job, PythonEngine
from harness.reference import EdgeSample, Sample
from harness.results import CPP, PYTHON, Row, Timing
from harness.timing import Rule, format_profile, repeat, run_process

Cases = Iterator[tuple[str, Callable[[], Row]]]
"""A suite yields each case's name with the call that measures it, so that one may fail and the rest go on."""

HEADLINE_SHAPES = [(5000, 5000), (20000, 1000), (16384, 16384)]
USUAL = Rule()
NEEDS = {CPP: "engine_timer beside the corr program", PYTHON: "the corr package on PYTHONPATH"}


class Bench:
    def __init__(
        self, program: Path, folder: Path, shapes: list[Shape] | None, with_peers: bool, callers: Sequence[str]
    ) -> None:
        self.program = program
        self.folder = folder
        self.with_peers = with_peers
        self.chosen_shapes = shapes
        timer = program.with_name("engine_timer")
        self._cpp = CppEngine(timer, folder)
        present = {CPP: timer.exists(), PYTHON: importlib.util.find_spec("corr") is not None}
        self.callers = [caller for caller in callers if present[caller]]
        self._numpy_times: dict[Recipe, Timing] = {}
        self.data = lru_cache(maxsize=len(HEADLINE_SHAPES))(partial(Dataset, folder=folder))

    def close(self) -> None:
        self._cpp.close()

    @cached_property
    def has_gpu(self) -> bool:
        return bool(machine.gpu())

    def require_gpu(self) -> None:
        if not self.has_gpu:
            raise Skipped("needs a GPU")

    def shapes(self, *defaults: Shape) -> list[Shape]:
        return self.chosen_shapes or list(defaults)

    def engines(
        self, recipe: Recipe, job: Job, sample: Sample | EdgeSample, rule: Rule = USUAL, only: str | None = None
    ) -> dict[str, Timing]:
        """Times the warm engine through each caller that is there, or through `only` that one."""
        if job.device == "gpu" or job.place == "gpu":
            self.require_gpu()
        callers = [caller for caller in self.callers if only in (None, caller)]
        if not callers:
            raise Skipped("needs " + " or ".join(need for caller, need in NEEDS.items() if only in (None, caller)))
        rule = rule.on_cpu() if job.device == "cpu" else rule
        return {
            caller: (self._cpp if caller == CPP else PythonEngine()).time(self.data(recipe), job, rule, sample)
            for caller in callers
        }

    def numpy(self, recipe: Recipe, sample: Sample, rule: Rule = USUAL) -> Timing:
        """NumPy's time, measured once for all the suites of a run."""
        if recipe not in self._numpy_times:
            call = partial(peers.numpy_from_host, self.data(recipe).x)
            self._numpy_times[recipe] = repeat(call, rule.on_cpu(), sample.matrix_error)
        return self._numpy_times[recipe]

    def known_numpy_ms(self, recipe: Recipe) -> float:
        return self._numpy_times[recipe].ms if recipe in self._numpy_times else 0.0

    def command(self, recipe: Recipe, output: Path, *flags: object) -> tuple[Timing, dict[str, Any]]:
        """Runs the corr program once, and gives its time as a whole process and its report."""
        return self.command_on(self.data(recipe).path, output, *flags)

    def command_on(self, path: Path, output: Path, *flags: object) -> tuple[Timing, dict[str, Any]]:
        report_path = self.folder / "report.json"
        output.unlink(missing_ok=True)
        files = ["--input", path, "--out", output, "--report", report_path]
        ms, _ = run_process([self.program, *files, "--quiet", *flags])
        report = json.loads(report_path.read_text())
        report_path.unlink()
        return Timing(ms, profile=format_profile(report)), report
