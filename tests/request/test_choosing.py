"""Choosing observations and variables, normalizing and queries, from the command and against pandas."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

RANDOM = np.random.default_rng(0)
RATES = np.exp(RANDOM.normal(0, 1.5, (60, 1)) + RANDOM.normal(0, 0.7, (60, 24))) * RANDOM.uniform(0.3, 3, 24)
COUNTS = pd.DataFrame(RANDOM.poisson(RATES)).rename(index="g{}".format, columns="s{}".format)
X = RANDOM.normal(size=(12, 30))
EXACTLY = ("--precision", "f64", "--validate", "full", "-o", "r.npy")


@pytest.fixture(autouse=True)
def inputs(command):
    COUNTS.to_csv("counts.csv")
    np.save("x.npy", X)


def expect(values):
    result = np.load("r.npy")
    assert result.shape == np.shape(values)
    np.testing.assert_allclose(result, values, rtol=0, atol=1e-12)


def labels():
    return Path("names").read_text().split()


def normalized(counts, how):
    if how == "clr":
        return np.log1p(counts) - np.log1p(counts).mean()
    totals = counts.sum()
    target = {"cpm": 1e6, "median": totals[totals > 0].median(), "1000": 1000}[how]
    return counts / totals.replace(0, 1) * target


@pytest.mark.parametrize("how", ["cpm", "median", "1000", "clr"])
def test_totals_are_over_all_variables_and_an_empty_observation_stays_zero(command, how):
    counts = COUNTS.assign(s5=0)
    counts.to_csv("counts.csv")
    command("-i", "counts.csv", "--normalize", how, "--variables", "g1*", "--method", "cosine", *EXACTLY)
    kept = normalized(counts, how).filter(like="g1", axis=0).to_numpy()
    unit = kept / np.linalg.norm(kept, axis=1, keepdims=True)
    expect(unit @ unit.T)


@pytest.mark.parametrize("name", ["counts.npy", "columns.npy", "counts.mtx"])
@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_the_steps_run_in_order_on_every_layout(command, name, method):
    np.save("counts.npy", COUNTS.to_numpy(np.int16).copy())
    np.save("columns.npy", np.asfortranarray(COUNTS, np.float32))
    io.mmwrite("counts.mtx", sparse.coo_matrix(COUNTS))
    said = command(
        *("-i", name, "--observations", "^3,17-19", "--normalize", "median", "--transform", "log2p1"),
        *("--variables", "^0-4", "--min-nonzero", 12, "--top-variance", 20, "--method", method),
        *("--labels-out", "names", "--report", "report.json", *EXACTLY),
    )
    raw = COUNTS.reset_index(drop=True).drop(columns=["s3", "s17", "s18", "s19"])
    logs = np.log2(1 + normalized(raw, "median"))[(raw > 0).sum(axis=1) >= 12].loc[5:]
    kept = logs.loc[sorted(logs.var(axis=1).nlargest(20).index)]
    expect(kept.T.corr(method))
    assert labels() == [str(index) for index in kept.index]
    assert f"dropped {55 - len(logs)} variables with under 12 nonzero values" in said
    dropped = json.loads(Path("report.json").read_text())["dropped"]
    assert dropped["observations"]["observations"] == 4
    assert [dropped[step]["variables"] for step in ("variables", "top_variance")] == [5, len(logs) - 20]


@pytest.mark.parametrize("more", [(), ("--top-variance", 99), ("--top-variance", 99, "--transform", "diff")])
def test_nonzero_values_are_counted_as_read(command, more):
    command("-i", "counts.csv", "--min-nonzero", 20, *more, "--labels-out", "names", *EXACTLY)
    assert labels() == list(COUNTS.index[(COUNTS > 0).sum(axis=1) >= 20])


def test_gaps_are_filtered_before_variance_and_ties_go_to_the_earlier(command):
    x = np.array([X[0] * 9, X[1] / 9, X[2], X[2][::-1], X[2] + 1024, X[3] * 5])
    x[0, :4] = x[5, :3] = np.nan
    np.save("x.npy", x)
    command("-i", "x.npy", "--max-missing", 0.1, "--top-variance", 3, "--labels-out", "names", *EXACTLY)
    assert labels() == ["2", "3", "5"]


def test_a_list_comes_from_a_file_and_keeps_the_order_of_the_input(command):
    Path("wanted").write_text("g20\r\ng3\n\ng11\n")
    command("-i", "counts.csv", "--variables", "@wanted", "--labels-out", "names", *EXACTLY)
    assert labels() == ["g3", "g11", "g20"]
    assert "overwrite" in command(
        "-i", "counts.csv", "--variables", "@wanted", "-o", "r.npy", "--labels-out", "wanted", status=2
    )


def test_observations_are_chosen_before_matching_and_only_the_first_input_is_normalized(command):
    traits = pd.DataFrame(X[:3, :20], ["age", "mass", "height"], COUNTS.columns[:3:-1])
    traits.to_csv("traits.csv")
    command(
        *("-i", "counts.csv", "--with", "traits.csv", "--observations", "^s0,s1*", "--normalize", "cpm"),
        *("--variables", "g2*", "--with-variables", "^mass", *EXACTLY),
    )
    shared = [name for name in COUNTS if name in traits and not name.startswith("s1")]
    genes = normalized(COUNTS, "cpm").filter(like="g2", axis=0)
    expect(np.corrcoef(genes[shared], traits.drop("mass")[shared])[:-2, -2:])


@pytest.mark.parametrize("method", ["pearson", "kendall", "covariance"])
def test_a_query_is_some_rows_of_the_result(command, method):
    x = X.copy()
    x[5, 7] = np.nan
    np.save("x.npy", x)
    job = ("-i", "x.npy", "--method", method, "--missing", "complete", "--variables", "^0")
    command(*job, "-o", "all.npy")
    command(*job, "--query", "8,3", *EXACTLY)
    expect(np.load("all.npy")[[2, 7]])
    assert method == "covariance" or (np.load("r.npy")[[0, 1], [2, 7]] == 1).all()


@pytest.mark.parametrize("selection", [("--top-k", 99), ("--threshold", 0), ("--fdr", 1), ("--density", 1)])
def test_no_queried_variable_is_its_own_partner(command, selection):
    command("-i", "x.npy", "--query", "2,9", *selection, *EXACTLY)
    edges = np.load("r.npy")
    expected = [(row, column) for row, own in enumerate([2, 9]) for column in range(12) if column != own]
    assert sorted(zip(edges["row"], edges["col"], strict=True)) == expected


def test_summaries_and_distances_of_a_query_start_from_its_own_column(command):
    command("-i", "x.npy", "--query", "2,9", "--summary", "mean,degree", "--within", 2, *EXACTLY)
    r = np.corrcoef(X)
    expect([[r[own, [own - 2, own - 1, own + 1, own + 2]].mean(), 4] for own in (2, 9)])


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (("--variables", "g1,nosuch"), 1, "'nosuch' matches no variable"),
        (("--observations", "0-4"), 1, "such as 's0'"),
        (("--observations", "^s*"), 1, "leaves no observation"),
        (("--min-nonzero", 25), 1, "--min-nonzero leaves nothing"),
        (("--variables", "g1,g2", "--query", "g3"), 1, "no variable that is left"),
        (("--with", "x.npy", "--with-normalize", "cpm", "--observations", "s1"), 1, "lengths must agree"),
        (("--max-missing", 5), 2, "from 0 to 1"),
        (("--with-variables", "g1"), 2, "needs --with"),
        (("--query", "g1", "--upper"), 2, "no triangle"),
    ],
)
def test_a_bad_choice_is_refused(command, flags, status, words):
    assert words in command("-i", "counts.csv", *flags, "-o", "r.npy", status=status)
    assert not Path("r.npy").exists()


def test_a_negative_count_is_named(command):
    counts = COUNTS.copy()
    counts.loc["g7", "s2"] = -1
    counts.to_csv("counts.csv")
    said = command("-i", "counts.csv", "--normalize", "cpm", "-o", "r.npy", status=1)
    assert "'g7' is -1 at observation 's2'" in said


def test_equal_ratios_are_ties_among_log_returns(command):
    prices = np.random.default_rng(0).integers(1, 13, (4, 60)).astype(float)
    np.save("x.npy", prices)
    command("-i", "x.npy", "--transform", "log-returns", "--method", "spearman", *EXACTLY)
    expect(pd.DataFrame(prices[:, 1:] / prices[:, :-1]).T.corr("spearman"))


def test_samples_with_equal_mean_logarithms_are_ties_after_clr(command):
    counts = np.random.default_rng(0).poisson(0.5, (40, 200))
    np.save("x.npy", counts)
    command("-i", "x.npy", "--normalize", "clr", "--method", "spearman", *EXACTLY)
    means = np.array([math.log(math.prod(sample)) for sample in (1 + counts).T.tolist()]) / len(counts)
    expect(pd.DataFrame(np.log1p(counts) - means).T.corr("spearman"))


def test_differences_of_shares_are_ranked_as_float64(command):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(1, (6, 60)))
    np.save("x.npy", counts)
    command("-i", "x.npy", "--normalize", "cpm", "--transform", "diff", "--method", "spearman", *EXACTLY)
    expect(normalized(counts, "cpm").T.diff().corr("spearman"))
