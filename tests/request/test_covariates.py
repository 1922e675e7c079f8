"""Weights, regression, filled gaps and bicor's limit on outliers, from the command and against plain NumPy."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

RANDOM = np.random.default_rng(0)
N = 80
Z = RANDOM.normal(size=(N, 3))
X = RANDOM.normal(size=(10, N)) + RANDOM.normal(size=(10, 3)) @ Z.T
GAPPY = np.where(RANDOM.random(X.shape) < 0.08, np.nan, X)
WEIGHTS = RANDOM.uniform(0.1, 3, N) * (np.arange(N) % 9 != 0)
SAMPLES = [f"s{index}" for index in range(N)]
CHECKED = ("--validate", "full", "-o", "r.npy")


@pytest.fixture(autouse=True)
def inputs(command):
    for name, values in ("x", X), ("gappy", GAPPY), ("z", Z), ("w", WEIGHTS):
        np.save(name, values)
    pd.DataFrame(X, columns=SAMPLES).rename("v{}".format).to_csv("x.csv")


def expect(values, bound=1e-12):
    result = np.load("r.npy")
    assert result.shape == np.shape(values)
    np.testing.assert_allclose(result, values, rtol=0, atol=bound)


def residuals(x, regressors, weights=1.0):
    design = np.column_stack([np.ones(x.shape[1]), regressors])
    roots = np.sqrt(weights) * np.ones(x.shape[1])
    left = np.full(x.shape, np.nan)
    for row, out in zip(x, left, strict=True):
        seen = np.isfinite(row)
        fit = np.linalg.lstsq((design.T * roots).T[seen], (row * roots)[seen], rcond=None)[0]
        out[seen] = row[seen] - design[seen] @ fit
    return left


def pairwise(x, weights=1.0, method="pearson"):
    weights = weights * np.ones(x.shape[1])

    def of_pair(a, b):
        shared = np.isfinite(a + b) & (weights > 0)
        pair, w = np.array([a[shared], b[shared]]), weights[shared] / weights[shared].max()
        sums = (pair * w) @ pair.T if method == "cosine" else np.cov(pair, aweights=w)
        return sums[0, 1] / (1 if method == "covariance" else np.sqrt(sums[0, 0] * sums[1, 1]))

    return np.array([[of_pair(a, b) for b in x] for a in x])


def student_p(r, degrees):
    return 2 * stats.t.sf(np.abs(r) * np.sqrt(degrees / (1 - r**2)), degrees)


@pytest.mark.parametrize("method", ["pearson", "covariance", "cosine"])
@pytest.mark.parametrize(("precision", "bound"), [("f64", 1e-12), ("f32", 2e-5)])
def test_a_pair_is_weighted_over_its_shared_observations(command, method, precision, bound):
    x = np.vstack([X[:3], GAPPY[3:]])
    x[9, 15:] = np.nan
    np.save("x.npy", x)
    command(
        "-i", "x.npy", "--weights", "w.npy", "--method", method, "--precision", precision, "--counts", "n.npy", *CHECKED
    )
    expect(pairwise(x, WEIGHTS, method), bound)
    seen = np.isfinite(x) * (WEIGHTS > 0) * 1
    assert (np.load("n.npy") == seen @ seen.T).all()


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_an_overlap_of_only_old_observations_keeps_its_weights(command, precision):
    x = np.random.default_rng(1).normal(size=(3, 3000))
    x[1, 40:] = x[2, 900:] = np.nan
    np.save("x.npy", x)
    command("-i", "x.npy", "--half-life", 2, "--precision", precision, *CHECKED)
    for row, end in (1, 40), (2, 900):
        expected = pairwise(x[[0, row], :end], 2 ** (np.arange(end) / 2))[0, 1]
        assert np.load("r.npy")[0, row] == pytest.approx(expected, abs=1e-6)


def test_a_half_life_follows_the_dates_and_a_return_takes_the_regressors_of_its_later_end(command):
    prices = pd.DataFrame(1e4 + X.T.cumsum(0), pd.date_range("2024-01-01", periods=N)).add_prefix("p")
    prices[::-1].rename_axis("Date").to_csv("newest.csv")
    np.save("z.npy", Z[::-1])
    job = ("-i", "newest.csv", "--by", "columns", "--half-life", 20, "--precision", "f64", *CHECKED)
    weights = 2 ** (np.arange(N) / 20)
    assert "oldest first" in command(*job)
    expect(pairwise(prices.to_numpy().T, weights), 1e-11)
    command(*job, "--transform", "returns", "--regress", "z.npy")
    returns = prices.pct_change().to_numpy().T[:, 1:]
    expect(pairwise(residuals(returns, Z[1:], weights[1:]), weights[1:]), 1e-10)


@pytest.mark.parametrize("missing", ["pairwise", "complete", "mean"])
def test_each_rule_for_gaps_acts_before_the_regression_and_p_values_lose_k(command, missing):
    job = ("-i", "gappy.npy", "--regress", "z.npy", "--detrend", 2, "--missing", missing)
    assert "k = 5" in command(*job, "--p-values", "p.npy", "--report", "report.json", *CHECKED)
    x = np.where(np.isnan(GAPPY), np.nanmean(GAPPY, axis=1, keepdims=True), GAPPY) if missing == "mean" else GAPPY
    kept = np.isfinite(x).all(axis=0) | (missing == "pairwise")
    time = np.linspace(-1, 1, N)
    r = pairwise(residuals(x[:, kept], np.c_[Z, time, time**2][kept]))
    expect(r)
    seen = np.isfinite(x[:, kept]) * 1
    pairs = np.triu_indices(len(x), 1)
    p = student_p(r[pairs], (seen @ seen.T)[pairs] - 7)
    np.testing.assert_allclose(np.load("p.npy")[pairs], p, rtol=1e-9)
    report = json.loads(Path("report.json").read_text())
    assert (report["regressors"], report["missing_cells"]) == (5, np.isnan(GAPPY).sum())
    command(*job, "--fdr", 0.99, *CHECKED)
    assert len(np.load("r.npy")) == (stats.false_discovery_control(p) <= 0.99).sum()


def test_filling_many_gaps_warns_of_p_values(command):
    assert "p-values" not in command("-i", "gappy.npy", "--missing", "mean", *CHECKED)
    np.save("x.npy", np.where(np.arange(N) % 5 == 0, np.nan, X))
    assert "p-values are too small" in command("-i", "x.npy", "--missing", "mean", *CHECKED)
    said = command("-i", "gappy.npy", "x.npy", "--missing", "mean", *CHECKED)
    assert "x.npy has 160 missing cells" in said
    assert "p-values are too small" in said


@pytest.mark.parametrize("layout", ["rows", "columns", "r", "plink"])
def test_regressors_are_matched_by_name_with_words_gaps_and_copies(command, layout):
    table = pd.DataFrame(
        {"age": Z[:, 0], "batch": list("abc" * N)[:N], "months": 12 * Z[:, 0], "dose": Z[:, 1]}, SAMPLES
    )
    table.loc["s4", "dose"] = np.nan
    shuffled = table.sample(frac=1, random_state=0)
    if layout == "plink":
        shuffled.rename_axis("IID").reset_index().assign(FID=0).set_index("FID").to_csv("z.txt", sep=" ", na_rep="NA")
    else:
        (shuffled.T if layout == "columns" else shuffled).to_csv("z.txt", sep="\t", index_label=layout != "r" and "id")
    assert "k = 4" in command("-i", "x.csv", "--regress", "z.txt", "--precision", "f64", *CHECKED)
    design = pd.get_dummies(table.fillna({"dose": table["dose"].mean()}).drop(columns="months"), drop_first=True)
    expect(pairwise(residuals(X, design.to_numpy(float))))
    assert "k = 1" in command("-i", "x.csv", "--regress", "z.txt", "--regress-columns", "^batch,d*", *CHECKED)


def test_strong_confounds_large_offsets_and_nearly_collinear_regressors_keep_the_accuracy(command):
    # On a grid of 2^-40 all these sums are exact, so the plain regressors give the exact answer.
    z, x = np.round(Z * 1024) / 1024, np.round(GAPPY * 1024) / 1024
    np.save("z.npy", np.c_[z[:, 0] + 4096, z[:, 0] + z[:, 1] * 2.0**-28, z[:, 1] * 2.0**-28 + z[:, 2] * 2.0**-20])
    np.save("x.npy", 1e4 + x + 128 * z[:, 0])
    command("-i", "x.npy", "--regress", "z.npy", *CHECKED)
    expect(pairwise(residuals(x, z)))


def test_a_variable_that_lacks_a_batch_or_is_explained_entirely(command):
    batch = np.arange(N) < 10
    np.save("z.npy", np.c_[Z, batch])
    x = np.vstack([np.full(N, 0.1), Z @ [1, 2, 3] + 7, np.where(batch, np.nan, X[0]), X[1:4]])
    np.save("x.npy", x)
    assert "2 constant variables" in command("-i", "x.npy", "--regress", "z.npy", *CHECKED)
    r = np.load("r.npy")
    assert np.isnan(r[:2]).all()
    np.testing.assert_allclose(r[2:, 2:], pairwise(residuals(x[2:], np.c_[Z, batch])), atol=1e-12)


def test_spearman_takes_the_residuals_of_ranks_at_the_original_times(command):
    kept = WEIGHTS > 0
    np.savetxt("keep.1D", kept, "%d")
    np.save("x.npy", np.round(GAPPY))
    command("-i", "x.npy", "--weights", "keep.1D", "--detrend", 1, "--method", "spearman", "--report", "j", *CHECKED)
    ranks = pd.DataFrame(np.round(GAPPY[:, kept])).rank(axis=1).to_numpy()
    expect(pairwise(residuals(ranks, np.flatnonzero(kept))))
    assert json.loads(Path("j").read_text())["method"] == "spearman"


def biweighted(x, share=1.0):
    deviations = x - np.median(x, axis=1, keepdims=True)
    u = deviations / (9 * np.median(np.abs(deviations), axis=1, keepdims=True))
    low, high = np.quantile(u, [share, 1 - share], axis=1, keepdims=True)
    u /= 2 * np.maximum(np.where(u < 0, -low, high), 0.5)
    return deviations * np.clip(1 - u**2, 0, None) ** 2


@pytest.mark.parametrize("share", [0, 0.05, 0.7])
def test_bicor_limits_the_outliers_of_each_side(command, share):
    x = np.exp(2 * X) * np.where(np.arange(10) % 2, 1, -1)[:, None]
    np.save("x.npy", x)
    command("-i", "x.npy", "--method", "bicor", "--max-outliers", share, *CHECKED)
    expect(pairwise(biweighted(x, share), method="cosine"))


@pytest.mark.parametrize("window", [(), ("--window", N), ("--window", N, "--step", N)])
def test_bicor_leaves_unweighted_what_had_a_mad_of_zero_before_the_regression(command, window):
    x = np.vstack([np.where(X[:3] > 1.5, X[:3], 0), X[3:]])
    np.save("x.npy", x)
    said = command("-i", "x.npy", "--method", "bicor", "--regress", "z.npy", *window, *CHECKED)
    assert "3 variables with a MAD of 0" in said
    left = residuals(x, Z)
    r = pairwise(np.vstack([left[:3], biweighted(left[3:])]), method="cosine")
    expect([r] if window else r)


def test_windows_come_after_the_regression_and_keep_their_weights(command):
    command("-i", "x.npy", "--regress", "z.npy", "--half-life", 30, "--window", 40, "--step", 20, *CHECKED)
    weights = 2 ** (np.arange(N) / 30)
    left = residuals(X, Z, weights)
    expect([pairwise(left[:, at : at + 40], weights[at : at + 40]) for at in (0, 20, 40)])


def test_each_member_of_a_stack_is_prepared(command):
    np.save("x.npy", [X, GAPPY])
    command("-i", "x.npy", "--regress", "z.npy", "--weights", "w.npy", "--query", "1,4", *CHECKED)
    expect([pairwise(residuals(x, Z, WEIGHTS), WEIGHTS)[[1, 4]] for x in (X, GAPPY)])


def test_a_column_major_file_streams_through_a_small_budget(command):
    random = np.random.default_rng(2)
    x, z = random.normal(size=(150, 3000)).astype(np.float32), random.normal(size=(3000, 2))
    np.save("x.npy", np.asfortranarray(x))
    np.save("z.npy", z)
    command("-i", "x.npy", "--regress", "z.npy", "--host-memory", "3M", "--report", "j", "-o", "r.npy")
    expect(np.corrcoef(residuals(x.astype(float), z)), 1e-5)
    assert json.loads(Path("j").read_text())["peak_host_bytes"] <= 3 << 20


@pytest.mark.parametrize(
    ("table", "flags", "status", "words"),
    [
        (np.ones(N - 1), ("--weights", "t.npy"), 1, "79 observations"),
        (np.r_[1, -2, np.ones(N - 2)], ("--weights", "t.npy"), 1, "observation 's1' is -2"),
        (np.zeros(N), ("--weights", "t.npy"), 1, "every weight is 0"),
        (Z, ("--weights", "t.npy"), 1, "one row or one column"),
        (WEIGHTS, ("--weights", "t.npy", "--method", "spearman"), 1, "only weights of 0 and 1"),
        (WEIGHTS, ("--weights", "t.npy", "--fdr", 0.05), 2, "only --weights of 0 and 1"),
        (WEIGHTS, ("--weights", "t.npy", "--half-life", 3), 2, "both give weights"),
        (Z, ("--half-life", 3, "--p-values", "p.npy"), 2, "no --half-life"),
        (Z, ("--half-life", 0), 2, "positive"),
        (Z, ("--regress", "t.npy", "--method", "kendall"), 2, "--method spearman"),
        (RANDOM.normal(size=(N, N + 5)), ("--regress", "t.npy"), 1, "would explain all of its 80 observations"),
        (Z, ("--detrend", 10**9), 1, "would explain all"),
        (Z, ("--regress-columns", "a"), 2, "needs --regress"),
        (Z, ("--max-outliers", 0.1), 2, "needs --method bicor"),
    ],
)
def test_bad_covariates_are_refused(command, table, flags, status, words):
    np.save("t.npy", table)
    assert words in command("-i", "x.csv", *flags, "-o", "r.npy", status=status)
    assert not Path("r.npy").exists()


def test_an_observation_without_regressors_is_named(command):
    pd.DataFrame(Z, SAMPLES, list("abc")).drop("s7").to_csv("z.csv")
    assert "nothing for the observation 's7'" in command("-i", "x.csv", "--regress", "z.csv", "-o", "r.npy", status=1)
    command("-i", "x.csv", "--regress", "z.csv", "--observations", "^s7", *CHECKED)
