"""Times corr beside its peers, on the same data in the same run, and checks every result against float64.

The warm engine is timed from C++ if engine_timer is beside the corr program (CMake's -DCORR_BENCH=ON), and from
Python if the corr package can be imported. The exit status is 1 if a case failed or gave a wrong result; a missed
target is only reported.
"""

import argparse
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from harness import machine, results
from harness.bench import Bench
from harness.data import Shape, Skipped
from harness.results import CPP, PYTHON, Row, SuiteResult, format_timings
from suites import SUITES

CALLERS = {"both": [CPP, PYTHON], "cpp": [CPP], "python": [PYTHON]}


def shapes(text: str) -> list[Shape]:
    return [(int(rows), int(columns)) for rows, columns in (shape.split("x") for shape in text.split(","))]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:12} {suite.__doc__}" for name, suite in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="default: all")
    parser.add_argument("--corr", type=Path, default=Path("build/corr"), help="the program; default: %(default)s")
    parser.add_argument("--json", type=Path, help="a file of results, in which the suites that run are replaced")
    parser.add_argument("--shapes", type=shapes, metavar="MxN,...", help="in place of the suites' own; prints phases")
    parser.add_argument("--no-peers", action="store_true", help="time only corr; prints phases")
    parser.add_argument("--callers", choices=CALLERS, default="both", help="how to call the warm engine")
    parser.add_argument("--scratch", type=Path, help="a folder with 35 GB free; default: the temporary folder")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is called {min(unknown)}; choose from {', '.join(SUITES)}")
    return arguments


def print_row(row: Row, with_phases: bool) -> None:
    error, target = row.format_error(), f"target {row.target}" if row.target else ""
    parts = [format_timings(row.ours), format_timings(row.peers), row.format_ratios(), error and f"error {error}"]
    print(f"  {row.case}: " + " | ".join(filter(None, [*parts, target, row.verdict()])))
    if peer_error := row.format_peer_error():
        print(f"      {row.best_peer()}'s error is {peer_error}")
    if row.memory:
        print(f"      {row.memory}; the target is under {row.memory.most:g}x")
    if row.note:
        print(f"      {row.note}")
    for timing in row.ours.values():
        if timing.profile and (with_phases or row.met() is False):
            print(f"      {timing.profile}")
    if "text" in row.details:
        print(row.details["text"])


def attempt(bench: Bench, case: str, measure: Callable[[], Row]) -> Row | None:
    try:
        row = measure()
    except Skipped as reason:
        print(f"  {case}: skipped, {reason}")
        return None
    except Exception as error:  # Whatever one case does, the others are still worth measuring.
        row = Row(failure=f"{type(error).__name__}: {error}")
    finally:
        for leftover in bench.folder.glob("result.*"):
            leftover.unlink()
    row.case = case
    return row


def run_suite(bench: Bench, name: str, arguments: argparse.Namespace) -> list[Row]:
    print(f"{name}: {SUITES[name].__doc__}")
    start = time.perf_counter()
    rows = []
    for case, measure in SUITES[name](bench):
        if row := attempt(bench, case, measure):
            rows.append(row)
            print_row(row, arguments.no_peers or bool(arguments.shapes))
            if arguments.json:
                results.merge(arguments.json, name, SuiteResult(machine.describe(), rows))
    print(f"  ({time.perf_counter() - start:.0f} s)")
    return rows


def main() -> int:
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    warnings.filterwarnings("ignore", "x has .* missing cells")
    with tempfile.TemporaryDirectory(prefix="corr-bench-", dir=arguments.scratch) as folder:
        callers = CALLERS[arguments.callers]
        bench = Bench(arguments.corr.resolve(), Path(folder), arguments.shapes, not arguments.no_peers, callers)
        about = machine.describe()
        print(f"{about['gpu']}; {about['cpu']}; warm engine from {' and '.join(bench.callers) or 'nowhere'}")
        with closing(bench):
            rows = [(name, row) for name in arguments.suites or SUITES for row in run_suite(bench, name, arguments)]
    broken = [(name, row) for name, row in rows if row.failure or row.wrong()]
    missed = [(name, row) for name, row in rows if row.met() is False and (name, row) not in broken]
    print(f"{len(rows)} cases: {len(missed)} missed their target, {len(broken)} failed or were wrong")
    for name, row in missed + broken:
        print(f"  {name}, {row.case}: {row.format_ratios() or format_timings(row.ours)} {row.verdict()[:200]}")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
