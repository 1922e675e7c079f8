"""One rule for repeating a call, for corr and its peers alike."""

import re
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from harness.results import Timing

TIMEOUT_S = 180


@dataclass(frozen=True)
class Rule:
    """After one call to warm up, repeat for `budget_ms`; until there are three runs, for up to four times that."""

    budget_ms: float = 250
    first_stands_ms: float = 1e9
    """A first call that takes longer than this is the measurement."""

    def on_cpu(self) -> "Rule":
        """A CPU has nothing to warm up that shows in a call of seconds."""
        return Rule(self.budget_ms, first_stands_ms=1500)


def summarize(times: Sequence[float]) -> Timing:
    return Timing(statistics.median(times), len(times))


def time_once(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return (time.perf_counter() - start) * 1000, result


def repeat(call: Callable[[], Any], rule: Rule, error_of: Callable[[Any], float] | None = None) -> Timing:
    """The median time of `call`, and the error of its last result. Freeing a result is not timed."""
    ms, result = time_once(call)
    times = [ms] if ms > rule.first_stands_ms else []
    total = float("inf") if times else 0.0
    while total < (4 if len(times) < 3 else 1) * rule.budget_ms:
        del result
        ms, result = time_once(call)
        times.append(ms)
        total += ms
    timing = summarize(times)
    timing.error = error_of(result) if error_of else None
    return timing


def run_process(command: Sequence[object]) -> tuple[float, str]:
    """The wall time in ms and the standard output of a command that must succeed."""
    words = [str(word) for word in command]
    ms, done = time_once(lambda: subprocess.run(words, capture_output=True, text=True, timeout=TIMEOUT_S, check=False))
    if done.returncode != 0:
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr.strip()[-300:]}")
    return ms, done.stdout


def format_profile(report: dict[str, Any]) -> str:
    phases = ", ".join(f"{name} {ms:.2f}" for name, ms in report["phases"].items() if ms > 0)
    return f"{report['device']} {report['math']}: {phases} ms"


def parse_profile(profile: str) -> dict[str, float]:
    """The ms of each phase."""
    return {name: float(ms) for name, ms in re.findall(r"(\w+) (\d+\.\d+)", profile)}
