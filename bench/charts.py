"""The pictures of the README and the docs, drawn from measured results."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from harness.results import Row, format_ms

OURS = "#0b6e4f"
PEERS = ["#5b7c99", "#9db4c7", "#c9ced3"]
LANES = {
    "start-up": ("#9aa0a6", ["startup", "allocate"]),
    "read": ("#5b7c99", ["read"]),
    "upload": ("#e0a030", ["upload"]),
    "compute": (OURS, ["normalize", "multiply"]),
    "download": ("#d1603d", ["download"]),
    "write": ("#6b4e9b", ["write"]),
}

matplotlib.rcParams.update({"font.size": 9, "axes.spines.top": False, "axes.spines.right": False})


def save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=150, metadata={"Software": None})


def _bars(axes: Any, rows: list[Row]) -> None:
    """A group of bars for each row, each group on the scale of its slowest."""
    position, ticks = 0.0, {}
    for row in rows:
        ours = next(iter(row.ours.values()))
        bars = [("corr", ours), *sorted(row.peers.items(), key=lambda peer: peer[1].ms)]
        longest = max(timing.ms for _, timing in bars)
        axes.text(0, position, row.case, va="center", weight="bold")
        for (name, timing), colour in zip(bars, [OURS, *PEERS], strict=False):
            position += 1
            ticks[position] = name
            label = format_ms(timing.ms) + (f"  ({row.peers[row.best_peer()].ms / ours.ms:.1f}x)" * (timing is ours))
            axes.bar_label(axes.barh(position, timing.ms / longest, color=colour), [label], padding=3)
        position += 1.5
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set(xlim=(0, 1.3), ylim=(position - 0.8, -0.8), xticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def peers_chart(panels: dict[str, list[Row]], caption: str, path: Path) -> None:
    figure = Figure(figsize=(3.4 * len(panels), 3.9), layout="constrained")
    for axes, (title, rows) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        _bars(axes, rows)
        axes.set_title(title, loc="left", fontsize=11)
    figure.supxlabel(caption, fontsize=8, color="#555555")
    save(figure, path)


def timeline_chart(spans: dict[str, list[list[float]]], title: str, path: Path) -> None:
    figure = Figure(figsize=(9, 2.6), layout="constrained")
    axes = figure.subplots()
    for lane, (colour, phases) in enumerate(LANES.values()):
        active = [(begin, end - begin) for phase in phases for begin, end in spans.get(phase, [])]
        axes.broken_barh(active, (lane - 0.35, 0.7), color=colour, linewidth=0.3)
    axes.set_yticks(range(len(LANES)), list(LANES))
    axes.set(xlim=(0, None), ylim=(len(LANES) - 0.5, -0.5), xlabel="ms")
    axes.set_title(title, loc="left")
    save(figure, path)


def memory_chart(report: dict[str, Any], path: Path) -> None:
    """`report` is what `corr bench memory --report` writes."""
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    allocating, moving = figure.subplots(1, 2)
    for series in report["allocations"]:
        sizes = [point["bytes"] / 1e6 for point in series["points"]]
        totals = [point["allocate_ms"] + point["touch_ms"] + point["free_ms"] for point in series["points"]]
        allocating.loglog(sizes, totals, marker=".", label=series["name"])
    allocating.set(title="Allocate, first touch and free", xlabel="MB", ylabel="ms")
    colours: dict[str, str] = {}
    for series in report["transfers"]:
        sizes = [point["bytes"] / 1e6 for point in series["points"]]
        rates = [point["gb_per_s"] for point in series["points"]]
        colour = colours.setdefault(series["path"], f"C{len(colours)}")
        style = {"up": "-", "down": "--", "both": ":"}.get(series["direction"], "-.")
        moving.semilogx(sizes, rates, style, color=colour, label=f"{series['path']}, {series['direction']}")
    moving.set(title="Transfers", xlabel="MB", ylabel="GB/s", ylim=(0, None))
    for axes in allocating, moving:
        axes.legend(fontsize=7, frameon=False)
        axes.grid(alpha=0.25)
    save(figure, path)
