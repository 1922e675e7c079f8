"""Adjacency, topological overlap, distance and the search of a soft threshold, from the command."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from definitions import adjacency, overlap, power_fit, sample
from numpy.testing import assert_allclose

X = sample(70, 40)
R = np.corrcoef(X)
TOM = overlap(adjacency(R))
ABOVE = np.triu_indices(len(X), 1)


def with_gaps_and_a_constant():
    x = np.where(np.random.default_rng(1).random(X.shape) < 0.05, np.nan, X)
    x[5] = 3
    return x


def assert_near(got, wanted, bound=6e-12):
    assert got.shape == wanted.shape
    assert_allclose(got, wanted, rtol=0, atol=bound)


@pytest.mark.parametrize(
    ("flags", "kind", "power"),
    [
        (["--adjacency", "signed"], "signed", 12),
        (["--adjacency", "hybrid", "--power", 2.5], "hybrid", 2.5),
        (["--power", 40], "unsigned", 40),
    ],
)
def test_adjacency(result, flags, kind, power):
    x = with_gaps_and_a_constant()
    assert_near(result(x, *flags), adjacency(pd.DataFrame(x.T).corr().to_numpy(), kind, power))


def test_adjacency_and_distance_of_two_inputs(result):
    np.save("y.npy", X[60:])
    assert_near(result(X[:60], "--with", "y.npy", "--power", 3, "--distance"), 1 - np.abs(R[:60, 60:]) ** 3)


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall", "bicor", "cosine"])
def test_overlap_of_every_method_with_gaps(result, method):
    x = with_gaps_and_a_constant()
    r = result(x, "--method", method, validate=())
    plain = result.report
    got = result(x, "--method", method, "--tom", "signed", "--power", 3)
    assert_near(got, overlap(np.sign(r) * adjacency(r, power=3)))
    assert (got == got.T).all()
    for key in "missing_cells", "constant_rows", "warnings", "method", "columns":
        assert result.report[key] == plain[key]


@pytest.mark.parametrize("side", [1, 2])
def test_overlap_of_the_fewest_variables(result, side):
    assert_near(result(X[:side], "--tom"), overlap(adjacency(R[:side, :side])))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_overlap_is_the_same_within_the_least_budget(result, device, dtype):
    x = sample(330, 30).astype(dtype)
    x[300, 4] = np.nan
    flag = "--gpu-memory" if device == "gpu" else "--host-memory"
    budget = re.search(rf"{flag} (\w+)", result.refusal(x, "--tom", "--report", "r.json", flag, "1K", status=1))[1]
    got = result(x, "--tom", flag, budget, validate=())
    plan = result.report["plan"]
    assert plan["panel_rows"] * plan["panel_slots"] < len(x)
    peak = result.report["peak_gpu_bytes" if device == "gpu" else "peak_host_bytes"]
    assert peak <= int(budget[:-1]) << {"K": 10, "M": 20}[budget[-1]]
    assert result.report["missing_cells"] == 1
    assert (got == got.T).all()
    assert_near(got, overlap(adjacency(pd.DataFrame(x.T).corr().to_numpy())), 1e-5 if dtype == "f4" else 6e-12)


def test_overlap_of_complete_cases_and_with_gaps_as_errors(result):
    x = X.copy()
    x[66, 3] = np.nan
    assert_near(result(x, "--tom", "--missing", "complete"), overlap(adjacency(np.corrcoef(np.delete(x, 3, 1)))))
    assert "66" in result.refusal(x, "--tom", "--missing", "error", status=1)


def test_condensed_distance_and_its_heatmap(result):
    got = result(X.astype("f4"), "--tom", "--distance", "--upper", "--heatmap", "tom.png")
    assert got.dtype == np.float32
    assert_near(got, 1 - TOM[ABOVE], 1e-5)
    assert Path("tom.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("function", ["--tom", "--adjacency=signed", "--distance"])
def test_edges_are_ranked_by_the_value_and_then_become_distances(result, function):
    values = {"--tom": TOM, "--adjacency=signed": adjacency(R, "signed", 12), "--distance": R}[function]
    edges = result(X.astype("f4"), *{function, "--distance"}, "--top-k", 4, "--sign", "signed")
    assert edges.dtype.names == ("row", "col", "weight")
    assert_near(edges["weight"], 1 + np.sort(9 * np.eye(len(X)) - values)[:, :4].ravel(), 1e-5)


def test_thresholds_densities_and_summaries_of_the_overlap(result):
    assert_near(result(X, "--tom", "--threshold", 0.1)["weight"], TOM[ABOVE][TOM[ABOVE] >= 0.1])
    assert_near(np.sort(result(X, "--tom", "--density", 0.2)["weight"]), np.sort(TOM[ABOVE])[-483:])
    assert_near(result(X, "--tom", "--within", 1)["weight"], TOM.diagonal(1))
    assert_near(result(X, "--power", 6, "--summary", "strength")[:, 0], adjacency(R).sum(axis=1) - 1, 1e-10)


def test_a_plain_distance_keeps_its_tests(result):
    significant = result(X, "--fdr", 0.01)
    edges = result(X, "--fdr", 0.01, "--distance", "--fields", "row,col,weight,q")
    assert_near(edges["weight"], 1 - significant["r"])
    assert_allclose(edges["q"], significant["q"])


def test_each_member_and_the_mean(result):
    stack = np.array([sample(20, 30, seed) for seed in range(3)])
    stack[1, 4] = 0
    each = np.array([pd.DataFrame(member.T).corr() for member in stack])
    assert_near(result(stack, "--power", 2, "--distance"), 1 - np.array([adjacency(r, power=2) for r in each]))
    assert_near(result(stack, "--tom"), np.array([overlap(adjacency(r)) for r in each]))
    mean = np.nanmean(each, axis=0)
    assert_near(result(stack, "--mean", "r", "--tom"), overlap(adjacency(mean)))
    edges = result(stack, "--mean", "r", "--power", 2, "--distance", "--top-k", 1)
    assert_near(edges["weight"], 1 - (mean**2 - np.eye(20)).max(axis=1))


@pytest.mark.parametrize(("kind", "dtype"), [("unsigned", "f8"), ("signed", "f4"), ("hybrid", "f8")])
def test_soft_threshold(command, device, kind, dtype):
    x = sample(300, 40).astype(dtype)
    x[7] = 1
    np.save("x.npy", x)
    flags = ["--adjacency", kind, "--powers", "8,1,2.5,20,33", "--device", device, "--report", "report.json"]
    command("soft-threshold", "-i", "x.npy", *flags, "-o", "fits.csv", "--validate")
    fits = pd.read_csv("fits.csv", index_col="power")
    r = pd.DataFrame(x.T).corr().to_numpy()
    assert list(fits.columns) == ["r2", "slope", "mean_k", "median_k", "max_k"]
    wanted = [power_fit(adjacency(r, kind, power)) for power in (1, 2.5, 8, 20, 33)]
    assert_allclose(fits, wanted, rtol=1e-3 if dtype == "f4" else 1e-8)
    chosen = json.loads(Path("report.json").read_text())["soft_threshold"]["power"]
    assert chosen == next(iter(fits.index[fits["r2"] > 0.85]), None)


def test_soft_threshold_prints_for_people_on_a_terminal_and_for_programs_elsewhere(build_folder, tmp_path):
    np.save(tmp_path / "x.npy", X)
    arguments = [build_folder / "corr", "soft-threshold", "-i", tmp_path / "x.npy", "-q"]
    piped = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line.split("\t")[0] for line in piped] == ["power", *map(str, [*range(1, 11), *range(12, 21, 2)])]
    screen, terminal = pty.openpty()
    subprocess.run(arguments, stdout=terminal, check=True)
    shown = os.read(screen, 1 << 16).decode().splitlines()
    os.close(screen)
    os.close(terminal)
    assert shown[0].split() == piped[0].split()
    assert "passes 0.85" in shown[-1]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--tom --method covariance", "--partial"),
        ("--distance --method covariance", "--distance"),
        ("--tom --with x.npy", "--with"),
        ("--tom --fdr 0.1", "--fdr"),
        ("--power 2 --p-values p.npy", "--p-values"),
        ("--power 0", "--power"),
        ("--power 2 --fisher-z", "Fisher"),
        ("--distance --summary mean", "--summary"),
        ("--tom --top-k 2 --fields row,col,r", "weight"),
    ],
)
def test_refusals(command, flags, named):
    np.save("x.npy", X)
    assert named in command("-i", "x.npy", "-o", "out.npy", *flags.split(), status=2)


def test_soft_threshold_is_not_called_a_flag(command):
    np.save("x.npy", X)
    said = command("soft-threshold", "-i", "x.npy", "--method", "covariance", status=2)
    assert "--method" in said
    assert "--soft-threshold" not in said
