"""The benchmarks' checks and verdicts can fail, and results reach the docs as they were measured."""

from contextlib import closing

import numpy as np
import pytest

import render
from harness import genetic_data, results
from harness.data import Recipe, generate
from harness.engines import CppEngine, Job
from harness.reference import EdgeSample, Sample
from harness.results import CPP, PYTHON, Row, SuiteResult, Target, Timing
from harness.timing import Rule

X = generate(Recipe((30, 200), groups=3))
EXACT = np.corrcoef(X.astype(np.float64))


def edges_at(row, col):
    return {"row": row, "col": col, "r": EXACT[row, col]}


@pytest.mark.parametrize(("damage", "error"), [(0, 0), (1e-3, 1e-3), (np.nan, 2)])
def test_a_matrix_is_checked_to_its_last_corner(damage, error):
    matrix = EXACT.copy()
    matrix[-1, 0] += damage
    assert Sample.of(X).matrix_error(matrix) == pytest.approx(error, abs=1e-12)


@pytest.mark.parametrize(("plane", "factor"), [(0, 1.001), (1, 1.005), (2, 1.001)])
def test_each_of_r_n_and_p_is_checked(plane, factor):
    stats = pytest.importorskip("scipy.stats")
    found = stats.pearsonr(X[:, None].astype(np.float64), X[None].astype(np.float64), axis=-1)
    blocks = np.stack([found.statistic, np.full(EXACT.shape, 200), found.pvalue])
    assert Sample.of(X).tested_error(X, blocks) < 1e-9
    blocks[plane, -1, 0] *= factor
    assert Sample.of(X).tested_error(X, blocks) > 5e-5


def test_a_threshold_must_list_exactly_its_edges():
    sample = EdgeSample(X, None, 0.3)
    row, col = np.nonzero(np.triu(np.abs(EXACT) >= 0.3, 1))
    assert sample.error(edges_at(row, col)) < 1e-12
    assert sample.error(edges_at(row[1:], col[1:])) > 0.01
    assert sample.error(edges_at(*np.triu_indices(30, 1))) > 0.2


def test_discoveries_must_be_those_of_their_own_count():
    stats = pytest.importorskip("scipy.stats")
    row, col = np.triu_indices(30, 1)
    kept = stats.false_discovery_control(stats.pearsonr(X[row], X[col].astype(np.float64), axis=-1).pvalue) <= 0.2
    sample, edges = EdgeSample(X, None, None), edges_at(row[kept], col[kept])
    assert sample.fdr_error(edges, 0.2, kept.sum()) < 1e-12
    assert sample.fdr_error(edges, 0.01, kept.sum()) > 0.01


def test_a_strength_leaves_out_the_variable_itself():
    sums = np.abs(EXACT).sum(axis=1)
    assert EdgeSample(X, None, None).strength_error(sums - 1) < 1e-12
    assert EdgeSample(X, None, None).strength_error(sums) > 0.01


def test_top_k_must_list_the_strongest_partners():
    sample = EdgeSample(X, 2, None)
    by_strength = np.argsort(-np.abs(EXACT), axis=1)
    row = np.arange(30).repeat(2)
    assert sample.error(edges_at(row, by_strength[:, [1, 2]].ravel())) < 1e-12
    for wrong in [1, 29], [0, 1], [1, 1]:
        assert sample.error(edges_at(row, by_strength[:, wrong].ravel())) > 0.1


@pytest.mark.parametrize(
    ("target", "ours", "verdict"),
    [
        (Target("faster", 5), {CPP: Timing(2)}, "met"),
        (Target("faster", 5), {CPP: Timing(2.1)}, "missed"),
        (Target("within", 2), {CPP: Timing(20)}, "met"),
        (Target("within", 2), {CPP: Timing(21)}, "missed"),
        (Target("under", 20), {CPP: Timing(21)}, "missed"),
        (Target("faster", 5), {CPP: Timing(1), PYTHON: Timing(1.2)}, "met; Python takes 20% longer"),
        (Target("faster", 5), {CPP: Timing(1, error=6e-5)}, "WRONG RESULT: C++"),
    ],
)
def test_the_verdict_is_against_the_fastest_peer(target, ours, verdict):
    assert Row(ours, {"slow": Timing(100), "fast": Timing(10)}, target).verdict() == verdict


def test_too_much_memory_misses_the_target():
    assert Row({CPP: Timing(1)}, {}, Target("under", 2), memory=results.Ceiling(2.5, 2, "x")).verdict() == "missed"


def test_a_peak_of_memory_leaves_out_that_of_the_benchmark_itself(build_folder, tmp_path):
    held = np.ones(400 << 20, np.uint8)
    matrix, sample = genetic_data.counts((100, 500))
    with closing(CppEngine(build_folder / "engine_timer", tmp_path)) as engine:
        _, peak = engine.time_sparse(matrix, Job(device="cpu"), Rule(budget_ms=1), sample)
    assert matrix.data.nbytes < peak < held.nbytes


def test_a_suite_that_runs_again_replaces_only_itself_in_the_docs(tmp_path):
    machine = {"gpu": "G", "cpu": "C", "date": "D", "peers": "P"}
    path, page = tmp_path / "results.json", tmp_path / "page.md"
    page.write_text("before\n<!-- bench:gpu -->\nstale\n<!-- /bench -->\n<!-- bench:cpu -->\n<!-- /bench -->\nafter\n")
    for name, ms in ("gpu", 1), ("cpu", 2), ("gpu", 4):
        row = Row({CPP: Timing(ms)}, {"peer": Timing(8)}, Target("faster", 3), case=name)
        results.merge(path, name, SuiteResult(machine, [row]))
    render.fill(page, render.texts(results.load(path)))
    lines = page.read_text().splitlines()
    assert "| gpu | C++ 4 ms | peer 8 ms | 2.0x faster |" in lines
    assert "| cpu | C++ 2 ms | peer 8 ms | 4.0x faster |" in lines
    assert "stale" not in lines
    assert (lines[0], lines[-1]) == ("before", "after")
