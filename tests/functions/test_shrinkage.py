"""Shrinkage, repair and partial correlation, from the command."""

import re

import numpy as np
import pandas as pd
import pytest
from definitions import adjacency, ledoit_wolf, overlap, partial, repaired, sample, shrunk, standardized
from numpy.testing import assert_allclose
from scipy.stats import rankdata, zscore

X = sample(30, 60) * np.linspace(1, 5, 30)[:, None]
WIDE = sample(50, 20)


def centred(x):
    return x - x.mean(axis=1, keepdims=True)


def listed_and_delisted(rows=40, columns=120):
    x, random = sample(rows, columns), np.random.default_rng(2)
    for row, start in zip(x, random.integers(0, columns - 30, rows), strict=True):
        row[:start] = row[start + random.integers(20, columns) :] = np.nan
    return x


def assert_near(got, wanted, bound=1e-11):
    assert got.shape == wanted.shape
    assert_allclose(got, wanted, rtol=0, atol=bound)


@pytest.mark.parametrize(
    ("method", "terms"),
    [
        ("pearson", zscore(X, axis=1)),
        ("spearman", zscore(rankdata(X, axis=1), axis=1)),
        ("cosine", X / np.sqrt(np.square(X).mean(axis=1, keepdims=True))),
        ("covariance", centred(X) * np.sqrt(60 / 59)),
    ],
)
def test_ledoit_wolf_takes_the_terms_of_the_method(result, method, terms):
    got = result(X, "--method", method, "--shrink", "ledoit-wolf")
    assert result.report["shrinkage"] == pytest.approx(ledoit_wolf(terms), rel=1e-11)
    assert_near(got, shrunk(terms @ terms.T / 60, ledoit_wolf(terms)))


def test_ledoit_wolf_of_bicor_of_huge_values_and_beside_a_constant(result):
    assert (result(X, "--method", "bicor", "--shrink", "ledoit-wolf").diagonal() == 1).all()
    result(X * 1e140, "--method", "covariance", "--shrink", "ledoit-wolf")
    assert result.report["shrinkage"] == pytest.approx(ledoit_wolf(centred(X)))
    got = result(np.vstack([X, np.ones(60)]).astype("f4"), "--shrink", "ledoit-wolf")
    assert got.dtype == np.float64
    assert np.isnan(got[-1]).all()
    assert result.report["shrinkage"] == pytest.approx(ledoit_wolf(zscore(X, axis=1)))


def test_ledoit_wolf_needs_complete_observations(result):
    x = X.copy()
    x[20, 7] = np.nan
    assert "--missing complete" in result.refusal(x, "--shrink", "ledoit-wolf", status=1)
    result(x, "--shrink", "ledoit-wolf", "--missing", "complete")
    assert result.report["shrinkage"] == pytest.approx(ledoit_wolf(zscore(np.delete(X, 7, 1), axis=1)))
    assert "--shrink 0.1" in result.refusal(X, "--shrink", "ledoit-wolf", "--method", "kendall")


def test_a_given_shrinkage_with_gaps(result):
    x = listed_and_delisted()
    assert_near(result(x, "--method", "covariance", "--shrink", 0.25), shrunk(pd.DataFrame(x.T).cov().to_numpy(), 0.25))
    assert result.report["shrinkage"] == 0.25
    assert_near(
        result(X, "--shrink", 0.5, "--fisher-z", "--upper"), np.arctanh(np.corrcoef(X) / 2)[np.triu_indices(30, 1)]
    )


def test_repair(result):
    x = listed_and_delisted()
    frame = pd.DataFrame(x.T)
    got = result(x, "--repair")
    assert_near(got, repaired(frame.corr().to_numpy(copy=True)))
    assert (got == got.T).all()
    assert (got.diagonal() == 1).all()
    np.linalg.cholesky(got)
    np.linalg.cholesky(result(x, "--repair", "--precision", "f32").astype(float))

    covariance = frame.cov().to_numpy()
    got = result(x, "--repair", "--method", "covariance")
    assert_near(got.diagonal(), covariance.diagonal())
    assert_near(standardized(got), repaired(standardized(covariance)))


def test_repair_says_when_a_variance_is_zero(result):
    result(np.vstack([X, np.ones(60)]), "--repair", "--method", "covariance")
    assert "without variance" in result.said


def test_partial_correlation_and_what_follows_it(result):
    wanted = partial(np.cov(X))
    assert_near(result(X, "--partial"), wanted)
    assert_near(
        result(X, "--method", "covariance", "--partial", "--tom", "--power", 2), overlap(adjacency(wanted, power=2))
    )
    edges = result(X, "--partial", "--top-k", 2)
    assert_near(np.abs(edges["weight"]), -np.sort(np.eye(30) - np.abs(wanted))[:, :2].ravel())


def test_matrices_large_enough_for_threads_and_the_gpu(result):
    x = sample(520, 100)
    r = np.corrcoef(x)
    assert_near(result(x, "--repair", "--shrink", 0.1, "--partial", validate=()), partial(shrunk(repaired(r), 0.1)))
    assert "--shrink" in result.refusal(x, "--partial", status=1)


@pytest.mark.parametrize(
    ("x", "flags"),
    [
        (WIDE, []),
        (WIDE, ["--repair"]),
        (WIDE, ["--shrink", 0]),
        (WIDE[:20], []),
        (np.vstack([X, X[0] + X[1]]).astype("f4"), []),
        (np.vstack([X, np.ones(60)]), ["--method", "covariance"]),
        (np.vstack([X, np.ones(60)]), []),
    ],
)
def test_a_singular_matrix_has_no_partial_correlations(result, x, flags):
    assert "--shrink" in result.refusal(x, "--partial", *flags, status=1)


def test_a_shrunk_matrix_with_undefined_pairs_lacks_only_a_repair(result):
    x = np.vstack([X, np.ones(60)])
    assert result.refusal(x, "--shrink", 0.2, "--partial", status=1).rstrip().endswith("add --repair")
    assert np.isfinite(result(x, "--shrink", 0.2, "--partial", "--repair")).all()


@pytest.mark.parametrize("function", ["--repair", "--partial"])
def test_a_matrix_that_does_not_fit_is_refused_with_a_budget_that_does(result, function):
    x = sample(200, 300)
    said = result.refusal(x, function, "--report", "r.json", "--host-memory", "100K", status=1)
    budget = re.search(r"--host-memory (\w+)", said)[1]
    got = result(x, function, "--host-memory", budget, validate=())
    assert_near(got, partial(np.cov(x)) if function == "--partial" else np.corrcoef(x))
    assert result.report["peak_host_bytes"] <= int(budget[:-1]) << {"K": 10, "M": 20}[budget[-1]]


def test_too_many_variables_are_refused_at_once(result):
    assert "32766" in result.refusal(np.ones((40_000, 2), "f4"), "--repair", status=1)


def test_each_member_has_a_shrinkage_of_its_own(result):
    stack = np.array([sample(12, 10, seed) for seed in range(3)])
    shares = [ledoit_wolf(centred(member)) for member in stack]
    got = result(stack, "--method", "covariance", "--shrink", "ledoit-wolf", "--partial")
    assert_near(got, np.array([partial(shrunk(np.cov(member), s)) for member, s in zip(stack, shares, strict=True)]))
    assert result.report["shrinkage"] == pytest.approx(shares)
    assert "member 0 of x.npy" in result.refusal(stack, "--partial", status=1)


def test_windows_and_their_mean(result):
    each = np.array([np.corrcoef(X[:5, start : start + 20]) for start in (0, 20, 40)])
    windows = ["--window", 20, "--step", 20, "--partial"]
    assert_near(result(X[:5], *windows, "--upper"), np.array([partial(r)[np.triu_indices(5, 1)] for r in each]))
    assert_near(result(X[:5], *windows, "--mean", "r", "--shrink", 0.1), partial(shrunk(each.mean(axis=0), 0.1)))
    assert "mean" in result.refusal(X[:5], *windows, "--mean", "r", "--shrink", "ledoit-wolf")
