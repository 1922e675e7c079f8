"""Stacks, windows and means from the command, against NumPy, SciPy and pandas."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

STACK = np.random.default_rng(0).normal(size=(5, 6, 30)) + np.sin(np.arange(30))
EACH = np.array([np.corrcoef(member) for member in STACK])
DAYS = pd.date_range("2024-01-01", periods=90)
PRICES = pd.DataFrame(50 * np.exp(np.random.default_rng(1).normal(0, 0.02, (90, 4)).cumsum(0)), DAYS, list("abcd"))


def expect(values, path="r.npy", bound=1e-12):
    result = np.load(path)
    assert result.shape == np.shape(values)
    np.testing.assert_allclose(result, values, rtol=0, atol=bound)


def save_each(members):
    for index, member in enumerate(members):
        np.save(f"s{index}.npy", member)
    return [f"s{index}.npy" for index in range(len(members))]


def mean_z(matrices):
    return np.nanmean(np.arctanh(np.clip(matrices, -1 + 1e-7, 1 - 1e-7)), axis=0)


def fisher_mean(matrices):
    mean = np.tanh(mean_z(matrices))
    np.fill_diagonal(mean, 1)
    return mean


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("by", ["rows", "columns"])
def test_a_stack_reads_in_every_layout(command, order, by):
    np.save("x.npy", np.array(STACK if by == "rows" else STACK.transpose(0, 2, 1), ">f8", order=order))
    assert "wrote 5 x 6 x 6" in command("-i", "x.npy", "--by", by, "-o", "r.npy", "--validate")
    expect(EACH)


def test_triangles_counts_and_p_values_gain_a_first_axis(command):
    x = STACK.copy()
    x[2, 1, 4] = np.nan
    np.save("x.npy", x)
    said = command("-i", "x.npy", "--upper", "--fisher-z", "-o", "r.npy", "--counts", "n.npy", "--p-values", "p.npy")
    assert "1 missing cell (first: member 2 of x.npy, variable 1, observation 4)" in said
    shared = [
        [member[[i, j]][:, ~np.isnan(member[i] + member[j])] for i in range(6) for j in range(i + 1, 6)] for member in x
    ]
    tests = np.array([[stats.pearsonr(*pair) for pair in member] for member in shared])
    expect(np.arctanh(tests[..., 0]))
    expect(tests[..., 1], "p.npy")
    expect([[pair.shape[1] for pair in member] for member in shared], "n.npy")


def test_each_member_is_prepared_by_itself(command):
    np.save("x.npy", STACK)
    command("-i", "x.npy", "--transform", "diff", "-o", "r.npy")
    expect([np.corrcoef(np.diff(member)) for member in STACK])


@pytest.mark.parametrize("least", [None, 5])
def test_windows_are_those_of_pandas(command, least):
    prices = PRICES.copy()
    prices.iloc[30:33, 1] = np.nan
    prices[::-1].rename_axis("Date").to_csv("prices.csv")
    flags = [
        "--by",
        "columns",
        "--transform",
        "returns",
        "--precision",
        "f64",
        *(["--min-overlap", 5] if least else []),
    ]
    command("-i", "prices.csv", "--window", 20, "--step", 3, "-o", "r.npy", *flags)
    returns = prices.pct_change(fill_method=None).iloc[1:]
    expect(returns.rolling(20, min_periods=least).corr().to_numpy().reshape(-1, 4, 4)[19::3], bound=1e-10)


def test_a_spike_leaves_no_trace_in_later_windows(command):
    x = STACK[0].copy()
    x[0, 3] = 1e14
    np.save("x.npy", x)
    command("-i", "x.npy", "--window", 10, "-o", "r.npy")
    expect([np.corrcoef(x[:, start : start + 10]) for start in range(21)])


def test_incomplete_observations_go_before_windows_are_cut(command):
    x = STACK[0].copy()
    x[2, [3, 17]] = np.nan
    np.save("x.npy", x)
    assert "28 of 30" in command("-i", "x.npy", "--missing", "complete", "--window", 25, "-o", "r.npy")
    expect([np.corrcoef(np.delete(x, [3, 17], 1)[:, start : start + 25]) for start in range(4)])


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_mean_skips_the_members_in_which_a_pair_is_nan(command):
    members = [STACK[0], STACK[1, :, :20].copy(), STACK[2, :, :25]]
    members[1][3] = 7
    each = [np.corrcoef(member) for member in members]
    files = save_each(members)
    command("-i", *files, "-o", "r.npy")
    expect(each)
    command("-i", *files, "--mean", "fisher-z", "-o", "r.npy", "--heatmap", "r.png", "--validate")
    expect(fisher_mean(each))
    command("-i", *files, "--mean", "fisher-z", "--fisher-z", "-o", "r.npy")
    expect(mean_z(each), bound=1e-9)
    command("-i", *files, "--mean", "r", "-o", "r.csv")
    np.testing.assert_allclose(pd.read_csv("r.csv", index_col=0), np.nanmean(each, axis=0), atol=1e-12)
    command("-i", *files, "--mean", "r", "--method", "covariance", "-o", "r.npy")
    expect(np.mean([np.cov(member) for member in members], axis=0))


@pytest.mark.parametrize("budget", [[], ["--host-memory", "1500K"]])
def test_a_mean_feeds_every_selection(command, budget):
    x = np.random.default_rng(3).normal(size=(3, 300, 15))
    x[1, 7, 2] = np.nan
    np.save("x.npy", x)
    job = ["-i", "x.npy", "--mean", "fisher-z", "--device", "cpu", "--threads", 2, *budget]
    mean = fisher_mean([pd.DataFrame(member.T).corr() for member in x])
    others = mean - np.eye(300)
    strengths = np.abs(np.triu(others))

    def expect_edges(flags, rows, columns):
        assert "1 missing cell (first: member 1" in command(*job, *flags.split(), "-o", "e.npy", "--validate")
        edges = np.load("e.npy")
        assert edges.dtype.names == ("row", "col", "r")
        np.testing.assert_array_equal([edges["row"], edges["col"]], [rows, columns])
        np.testing.assert_allclose(edges["r"], mean[rows, columns], rtol=0, atol=1e-12)

    expect_edges("--threshold 0.1", *np.nonzero(strengths >= 0.1))
    expect_edges("--within 3", *np.nonzero(np.tril(strengths, 3)))
    expect_edges("--density 0.02", *np.nonzero(strengths >= np.sort(strengths, None)[-round(0.02 * 300 * 299 / 2)]))
    expect_edges("--top-k 2", np.arange(300).repeat(2), np.argsort(-np.abs(others))[:, :2].ravel())
    command(*job, "--summary", "degree,mean", "--threshold", 0.2, "-o", "r.npy", "--validate")
    expect(np.transpose([(np.abs(others) >= 0.2).sum(1), others.sum(1) / 299]))


def test_a_query_of_a_mean_has_its_own_pairs_at_one_and_lists_none(command):
    np.save("x.npy", STACK)
    job = ["-i", "x.npy", "--query", "1,4", "--mean", "fisher-z", "--validate"]
    command(*job, "-o", "r.npy")
    expect(fisher_mean(EACH)[[1, 4]])
    command(*job, "--top-k", 1, "-o", "e.npy")
    assert list(np.load("e.npy")["col"]) == list((fisher_mean(EACH) - np.eye(6))[[1, 4]].argmax(1))


def test_weights_stay_with_their_observations_in_windows(command):
    weights = np.random.default_rng(4).uniform(0.1, 2, 30)
    np.save("x.npy", STACK[0])
    np.save("w.npy", weights)
    job = ["-i", "x.npy", "--method", "covariance", "--window", 12, "--step", 6, "-o", "r.npy", "--validate"]
    windows = [slice(start, start + 12) for start in (0, 6, 12, 18)]
    command(*job, "--weights", "w.npy")
    expect([np.cov(STACK[0][:, window], aweights=weights[window]) for window in windows])
    command(*job, "--half-life", 4)
    expect([np.cov(STACK[0][:, window], aweights=2 ** (np.arange(12) / 4)) for window in windows])


def test_regression_is_of_each_member_and_of_a_whole_series_before_its_windows(command):
    residuals = signal.detrend(STACK)
    np.save("x.npy", STACK)
    command("-i", "x.npy", "--detrend", 1, "-o", "r.npy", "--p-values", "p.npy", "--upper", "--validate")
    r = np.array([np.corrcoef(member)[np.triu_indices(6, 1)] for member in residuals])
    expect(r)
    expect(2 * stats.t.sf(np.abs(r) * np.sqrt(27 / (1 - r**2)), 27), "p.npy")
    np.save("x.npy", STACK[0])
    command("-i", "x.npy", "--detrend", 1, "--window", 20, "--step", 10, "-o", "r.npy", "--validate")
    expect([np.corrcoef(residuals[0][:, start : start + 20]) for start in (0, 10)])


def test_warnings_count_filled_gaps_and_flat_variables_in_all_members(command):
    members = STACK[:3].copy()
    members[1:, 0, 4] = np.nan
    members[:, 2, :20] = 0
    said = command("-i", *save_each(members), "--missing", "mean", "--method", "bicor", "-o", "r.npy")
    assert "s1.npy has 1 missing cell, filled" in said
    assert "in 1 more member too" in said
    assert "3 variables with a MAD of 0" in said


def test_the_least_budget_that_a_refusal_names_is_enough_and_is_kept(command):
    x = np.random.default_rng(2).normal(size=(3, 700, 12))
    np.save("x.npy", x)
    each = [np.corrcoef(member) for member in x]
    for flags, values in ([], each), (["--mean", "fisher-z"], fisher_mean(each)):
        job = ["-i", "x.npy", "-o", "r.npy", "--report", "report.json", "--device", "cpu", *flags]
        size, unit = re.search(r"--host-memory (\d+)([KM])", command(*job, "--host-memory", "1K", status=1)).groups()
        command(*job, "--host-memory", size + unit)
        expect(values, bound=1e-11)
        result = np.load("r.npy")
        assert np.array_equal(result, result.swapaxes(-1, -2))
        assert json.loads(Path("report.json").read_text())["peak_host_bytes"] <= int(size) << {"K": 10, "M": 20}[unit]


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("-i a.csv short.csv --by columns --mean r", 1, "short.csv has 3 variables where a.csv has 4"),
        ("-i a.csv swapped.csv --by columns", 1, "swapped.csv has the variable 'c' where a.csv has 'b'"),
        ("-i a.csv --by columns --window 91", 1, "too few for --window 91"),
        ("-i a.csv --step 2", 2, "--step needs --window"),
        ("-i a.csv --window 5 --min-overlap 6", 2, "every pair would be NaN"),
        ("-i x.npy --window 5", 2, "two first axes"),
        ("-i x.npy --top-k 2", 2, "--mean"),
        ("-i x.npy --heatmap r.png", 2, "--mean"),
        ("-i x.npy --counts n.csv", 2, "n.csv"),
        ("-i x.npy --with fewer.npy", 1, "5 matrices but fewer.npy holds 2"),
        ("-i x.npy --mean r --p-values p.npy", 2, "neither"),
        ("-i x.npy --mean r --fdr 0.05", 2, "neither"),
        ("-i x.npy --mean fisher-z --method covariance", 2, "--mean r"),
        ("-i x.npy r.npy", 2, "would overwrite the input"),
    ],
)
def test_what_cannot_work_is_refused_and_nothing_is_lost(command, flags, status, words):
    for name, columns in ("a", "abcd"), ("short", "abc"), ("swapped", "acbd"):
        PRICES[list(columns)].rename_axis("Date").to_csv(f"{name}.csv")
    np.save("x.npy", STACK)
    np.save("fewer.npy", STACK[:2])
    np.save("r.npy", EACH)
    assert words in command(*flags.split(), "-o", "r.npy", status=status)
    expect(EACH)


def test_names_are_compared_also_after_a_member_without_any(command):
    np.save("bare.npy", PRICES.to_numpy())
    PRICES.to_csv("one.csv")
    PRICES[list("bacd")].to_csv("two.csv")
    said = command("-i", "bare.npy", "one.csv", "two.csv", "--by", "columns", "--mean", "r", "-o", "r.npy", status=1)
    assert "two.csv has the variable 'b' where one.csv has 'a'" in said
