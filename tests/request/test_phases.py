import json
from pathlib import Path


def test_a_run_on_the_cpu_moves_nothing_over_a_bus(command):
    command("generate", "--shape", "300x50", "--out", "x.npy")
    command("--input", "x.npy", "--out", "r.npy", "--device", "cpu", "--report", "report.json")
    phases = json.loads(Path("report.json").read_text())["phases"]
    assert phases["upload"] == phases["download"] == 0 < phases["write"]
