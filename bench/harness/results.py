"""A measurement as data, its verdict, and the JSON file that collects them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

CPP = "C++"
PYTHON = "Python"
COMMAND = "command"
PYTHON_LAG = 1.1
# Peers sum in plain float32, so they are held only to computing the same thing.
PEER_TOLERANCE = 5e-3


@dataclass(frozen=True)
class Target:
    """At least `value` times as fast as the best peer, within `value` times its time, or under `value` ms."""

    kind: Literal["faster", "within", "under"]
    value: float

    def __str__(self) -> str:
        if self.kind == "under":
            return f"under {format_ms(self.value)}"
        return f"{self.value:,g}x faster" if self.kind == "faster" else f"within {self.value:g}x"


@dataclass(frozen=True)
class Ceiling:
    """Peak memory as a multiple of what `of` names, which must stay under `most`."""

    measured: float
    most: float
    of: str

    def __str__(self) -> str:
        return f"Peak memory is {self.measured:.2f}x {self.of}"


@dataclass
class Timing:
    ms: float
    runs: int = 1
    error: float | None = None
    """The largest difference from the float64 reference; None for a limit, which has no result."""
    profile: str = ""


@dataclass
class Row:
    ours: dict[str, Timing] = field(default_factory=dict)
    """By the way corr was called. The target applies to the first."""
    peers: dict[str, Timing] = field(default_factory=dict)
    target: Target | None = None
    tolerance: float = 5e-5
    note: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    case: str = ""
    failure: str = ""
    memory: Ceiling | None = None

    def best_peer(self) -> str:
        return min(self.peers, key=lambda name: self.peers[name].ms)

    def ratio(self, caller: str) -> float:
        """In the target's terms: a speed-up, or for `within` a multiple of the peer's time."""
        speed_up = self.peers[self.best_peer()].ms / self.ours[caller].ms
        return 1 / speed_up if self.target and self.target.kind == "within" else speed_up

    def wrong(self) -> list[str]:
        limits = ((self.ours, self.tolerance), (self.peers, PEER_TOLERANCE))
        return [
            name
            for timings, limit in limits
            for name, timing in timings.items()
            if timing.error is not None and not timing.error <= limit
        ]

    def met(self) -> bool | None:
        if self.memory and self.memory.measured >= self.memory.most:
            return False
        if not self.target or not self.ours:
            return None
        caller = next(iter(self.ours))
        if self.target.kind == "under":
            return self.ours[caller].ms < self.target.value
        if not self.peers:
            return None
        ratio = self.ratio(caller)
        return ratio >= self.target.value if self.target.kind == "faster" else ratio <= self.target.value

    def verdict(self) -> str:
        if self.failure:
            return f"FAILED: {self.failure}"
        if self.wrong():
            return f"WRONG RESULT: {', '.join(self.wrong())}"
        words = [{True: "met", False: "missed", None: ""}[self.met()]]
        if CPP in self.ours and PYTHON in self.ours and self.ours[PYTHON].ms > PYTHON_LAG * self.ours[CPP].ms:
            words.append(f"Python takes {self.ours[PYTHON].ms / self.ours[CPP].ms - 1:.0%} longer")
        return "; ".join(filter(None, words))

    def format_ratios(self) -> str:
        ratios = [self.ratio(caller) for caller in self.ours] if self.peers else []
        return " / ".join(f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.2f}x" for ratio in ratios)

    def format_error(self) -> str:
        errors = [timing.error for timing in self.ours.values() if timing.error is not None]
        return f"{max(errors):.0e}" if errors else ""

    def format_peer_error(self) -> str:
        error = self.peers[self.best_peer()].error if self.peers else None
        return "" if error is None else f"{error:.0e}"


def format_ms(ms: float) -> str:
    value, unit = (ms / 1000, "s") if ms >= 1000 else (ms, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def format_timings(timings: dict[str, Timing]) -> str:
    return ", ".join(f"{name} {format_ms(timing.ms)}" for name, timing in timings.items())


@dataclass
class SuiteResult:
    machine: dict[str, str]
    rows: list[Row]


def _row_from(fields: dict[str, Any]) -> Row:
    timings = {
        side: {name: Timing(**timing) for name, timing in fields.get(side, {}).items()} for side in ("ours", "peers")
    }
    parts = {name: kind(**fields[name]) for name, kind in (("target", Target), ("memory", Ceiling)) if name in fields}
    return Row(**{**fields, **timings, **parts})


def load(path: Path) -> dict[str, SuiteResult]:
    suites = json.loads(path.read_text())
    return {name: SuiteResult(suite["machine"], [*map(_row_from, suite["rows"])]) for name, suite in suites.items()}


def _brief(value: Any) -> Any:
    """Four digits of each number, and neither empty fields nor profiles, which are for whoever runs the benchmark."""
    if isinstance(value, dict):
        return {key: _brief(item) for key, item in value.items() if key != "profile" and item not in (None, "", {})}
    if isinstance(value, list):
        return [*map(_brief, value)]
    return float(f"{value:.4g}") if isinstance(value, float) else value


def merge(path: Path, name: str, result: SuiteResult) -> None:
    """Replaces one suite in the file and keeps the others."""
    suites = json.loads(path.read_text()) if path.exists() else {}
    suites[name] = _brief(asdict(result))
    lines = (f"{json.dumps(title)}:{json.dumps(suite, separators=(',', ':'))}" for title, suite in suites.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
