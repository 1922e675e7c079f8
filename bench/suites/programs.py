"""Benchmarks that are programs of their own."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

from harness.bench import Bench, Cases
from harness.results import Ceiling, Row, Target, Timing, format_timings
from harness.timing import run_process

READ_CSV = Path(__file__).parent.parent / "read_csv.py"
PEAK_MATRICES = 2


def _run(bench: Bench, command: list[object], report_flag: str, takes_shape: bool = True) -> tuple[str, Any]:
    """Gives what the program printed and the JSON that it wrote."""
    report = bench.folder / "result.json"
    shape = ["--shape", "{}x{}".format(*bench.chosen_shapes[0])] if takes_shape and bench.chosen_shapes else []
    _, text = run_process([*command, *shape, report_flag, report])
    return text, json.loads(report.read_text())


def _read_csv(bench: Bench) -> Row:
    _, figures = _run(bench, [sys.executable, READ_CSV, "--corr", bench.program, "--scratch", bench.folder], "--json")
    times = {name: Timing(ms) for name, ms in figures["ms"].items()}
    row = Row({"read phase": times.pop("corr")}, {"pandas": times.pop("pandas")}, Target("faster", 5))
    peak = figures["peak_bytes"] / figures["matrix_bytes"]
    row.memory = Ceiling(peak, PEAK_MATRICES, "the parsed matrix")
    row.note = f"The file has {figures['file_bytes'] / 1e6:,.0f} MB"
    row.note += f". Other readers: {format_timings(times)}" if times else ""
    return row


def tables(bench: Bench) -> Cases:
    """Reading a CSV file, against `pandas.read_csv`."""
    yield "CSV", partial(_read_csv, bench)


def _forum(bench: Bench) -> Row:
    text, _ = _run(bench, [bench.program, "bench", "forum", "--quiet"], "--report")
    return Row(details={"text": text})


def _memory(bench: Bench) -> Row:
    text, report = _run(bench, [bench.program, "bench", "memory", "--quiet"], "--report", takes_shape=False)
    return Row(details={"text": text, "report": report})


def pinned(bench: Bench) -> Cases:
    """`corr bench forum` and `corr bench memory`, for docs/pinned-memory.md."""
    yield "forum", partial(_forum, bench)
    yield "memory", partial(_memory, bench)
