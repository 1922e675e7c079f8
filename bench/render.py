"""Puts the results of run.py into the docs.

In each page under docs/, the text between <!-- bench:NAME --> and <!-- /bench --> is replaced. NAME is a suite,
`machine`, or `forum` or `memory` for those commands' output. The pictures go to docs/images.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import charts
from harness import results
from harness.results import Row, SuiteResult, format_timings
from suites import SUITES

ROOT = Path(__file__).parent.parent
MARKED = re.compile(r"(<!-- bench:([\w-]+) -->\n).*?(<!-- /bench -->)", re.DOTALL)
CHART_PANELS = {"gpu": "Data on the GPU", "host": "Host array to host array", "files": "File to file, whole process"}


def markdown_table(columns: dict[str, list[str]]) -> list[str]:
    """Leaves out the columns that are empty."""
    filled = {title: cells for title, cells in columns.items() if any(cells)}
    lines = [list(filled), ["---"] * len(filled), *zip(*filled.values(), strict=True)]
    return ["| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines]


def comparison(row: Row) -> str:
    """The first caller against the fastest peer. A case that failed or was wrong says so instead."""
    if row.failure or row.wrong():
        return row.verdict()
    if not row.peers:
        return ""
    speed_up = row.peers[row.best_peer()].ms / next(iter(row.ours.values())).ms
    factor, word = (speed_up, "faster") if speed_up >= 1 else (1 / speed_up, "slower")
    return f"{factor:,.0f}x {word}" if factor >= 100 else f"{factor:.1f}x {word}"


def suite_text(name: str, rows: list[Row]) -> str:
    table = markdown_table(
        {
            "Case": [row.case for row in rows],
            "corr": [format_timings(row.ours) for row in rows],
            "Against": [format_timings(row.peers) for row in rows],
            "corr is": [comparison(row) for row in rows],
            "corr's error": [row.format_error() for row in rows],
            "Best peer's error": [row.format_peer_error() for row in rows],
        }
    )
    uses = Counter(row.note for row in rows)
    remarks = [row.note if uses[row.note] > 1 else f"{row.case}. {row.note}" for row in rows if row.note]
    remarks += [f"{row.case}: {row.memory}" for row in rows if row.memory]
    notes = [f"- {remark}." for remark in dict.fromkeys(remarks)]
    return "\n".join([f"{SUITES[name].__doc__} (`bench/run.py {name}`)", "", *table, *(notes and ["", *notes])])


def machine_text(suites: dict[str, SuiteResult]) -> str:
    """A line for each machine and day, since suites can be run apart."""
    names: dict[str, list[str]] = {}
    for name, suite in suites.items():
        names.setdefault("{gpu}; {cpu}; {date}".format(**suite.machine), []).append(name)
    lines = []
    for machine, run in names.items():
        versions = {version for name in run for version in suites[name].machine["peers"].split(", ")}
        lines.append(f"- {machine}; {', '.join(sorted(versions))}" + f": {', '.join(run)}" * (len(names) > 1))
    return "\n".join(lines)


def texts(suites: dict[str, SuiteResult]) -> dict[str, str]:
    found = {name: suite_text(name, suite.rows) for name, suite in suites.items() if name != "pinned"}
    for row in suites["pinned"].rows if "pinned" in suites else ():
        found[row.case] = f"```text\n{row.details.get('text', row.verdict()).rstrip()}\n```"
    return {**found, "machine": machine_text(suites)}


def fill(page: Path, text_of: dict[str, str]) -> None:
    def replace(marked: re.Match[str]) -> str:
        if marked[2] not in text_of:
            print(f"{page}: no results for {marked[2]}")
            return marked[0]
        return f"{marked[1]}{text_of[marked[2]]}\n{marked[3]}"

    page.write_text(MARKED.sub(replace, page.read_text()))


def draw(suites: dict[str, SuiteResult], folder: Path) -> None:
    sound = {name: [row for row in suite.rows if not row.failure and not row.wrong()] for name, suite in suites.items()}
    compared = {name: rows for name in CHART_PANELS if (rows := [row for row in sound.get(name, []) if row.peers])}
    if compared:
        machine = suites[next(iter(compared))].machine
        caption = f"Pearson in float32; shorter is better. {machine['gpu']}; {machine['cpu']}."
        charts.peers_chart({CHART_PANELS[name]: rows for name, rows in compared.items()}, caption, folder / "peers.png")
    for row in sound.get("files", [])[-1:]:
        charts.timeline_chart(row.details["timeline"], f"{row.case}, file to file", folder / "timeline.png")
    for row in sound.get("pinned", []):
        if row.case == "memory":
            charts.memory_chart(row.details["report"], folder / "pinned-memory.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("json", type=Path, nargs="?", default=ROOT / "bench/results.json")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs")
    arguments = parser.parse_args()
    suites = results.load(arguments.json)
    for page in sorted(arguments.docs.glob("*.md")):
        fill(page, texts(suites))
    draw(suites, arguments.docs / "images")


if __name__ == "__main__":
    main()
