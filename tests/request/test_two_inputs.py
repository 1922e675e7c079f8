"""Matching, the order of time, and the options of the second input."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

BY_COLUMNS = ("--by", "columns", "--precision", "f64", "-o", "r.npy")
DAYS = pd.date_range("2023-12-01", periods=60)
PRICES = pd.DataFrame(50 * np.exp(np.random.default_rng(0).normal(0, 0.2, (60, 3)).cumsum(0)), DAYS, list("abc"))
X = np.random.default_rng(1).normal(size=(4, 9))


def expect(values):
    np.testing.assert_allclose(np.load("r.npy"), values, atol=1e-10)


def test_returns_are_taken_after_matching(command):
    PRICES.to_csv("daily.csv")
    PRICES[::-5].to_csv("weekly.csv")
    said = command("-i", "daily.csv", "--with", "weekly.csv", "--transform", "returns", *BY_COLUMNS)
    expect(PRICES[::-5][::-1].pct_change().corr())
    assert "share the names of 12 observations, of 60 and 12" in said


@pytest.mark.parametrize("layout", ["%Y-%m-%d", "%m/%d/%Y", "%d.%m.%y", "%b %d, %Y", "%d-%b-%Y", "%Y-%m-%d %H:%M:%S"])
def test_falling_dates_are_read_oldest_first_with_what_is_paired_by_position(command, layout):
    PRICES[::-1].rename_axis("Date").to_csv("newest.csv", date_format=layout)
    np.save("seed.npy", PRICES["a"].to_numpy()[::-1])
    assert "oldest first" in command("-i", "newest.csv", "--with", "seed.npy", "--transform", "returns", *BY_COLUMNS)
    expect(PRICES.pct_change().corr()[["a"]])


@pytest.mark.parametrize("before", ["index", "ticker", "value"])
def test_falling_dates_need_not_be_the_first_column(command, before):
    table = PRICES[::-1].rename_axis("Date").reset_index().assign(ticker="X")
    first = {"index": ["Date", "a"], "ticker": ["ticker", "Date", "a"], "value": ["a", "Date"]}[before]
    table[[*first, "b", "c"]].to_csv("newest.csv", index=before == "index")
    assert "oldest first" in command("-i", "newest.csv", "--transform", "returns", *BY_COLUMNS)
    expect(PRICES.pct_change().corr())


def test_dates_out_of_order_get_a_warning_only_where_order_matters(command):
    PRICES.iloc[[0, 1, 3, 2, 4, 5]].to_csv("mixed.csv")
    assert "'2023-12-03' follows '2023-12-04'" in command("-i", "mixed.csv", "--transform", "diff", "-q", *BY_COLUMNS)
    assert command("-i", "mixed.csv", "-q", *BY_COLUMNS) == ""


def test_orders_that_differ_without_dates_are_refused(command):
    frame = pd.DataFrame(X, columns=list("abcdefghi")).rename("v{}".format)
    frame.to_csv("x.csv")
    frame.iloc[:, ::-1].to_csv("y.csv")
    assert "different orders" in command(
        "-i", "x.csv", "--with", "y.csv", "--transform", "diff", "-o", "r.npy", status=1
    )


def test_an_input_without_a_transform_pairs_with_the_later_end(command):
    PRICES.to_csv("p.csv")
    command("-i", "p.csv", "--with", "p.csv", "--transform", "diff", "--with-transform", "none", *BY_COLUMNS)
    expect(np.corrcoef(PRICES.diff()[1:].T, PRICES[1:].T)[:3, 3:])


@pytest.mark.parametrize("by", ["rows", "columns"])
@pytest.mark.parametrize("name", ["flat.npy", "row.npy", "column.npy", "row.csv", "column.1D"])
def test_a_vector_file_is_one_variable(command, name, by):
    np.save("x.npy", X if by == "rows" else X.T)
    seed = {"flat": X[1], "row": X[[1]], "column": X[[1]].T}[Path(name).stem]
    np.save(name, seed) if name.endswith(".npy") else np.savetxt(name, seed, delimiter=",")
    command("-i", "x.npy", "--by", by, "--with", name, "-o", "r.npy")
    expect(np.corrcoef(X)[:, [1]])


def test_with_forms_override_the_shared_options(command):
    np.save("x.npy", X)
    pd.DataFrame(X.T, columns=list("abcd")).to_csv("y.dat", index=False)
    second = ("--with", "y.dat", "--with-format", "text")
    assert "--with-by columns" in command("-i", "x.npy", *second, "-o", "r.npy", status=1)
    command("-i", "x.npy", *second, "--with-by", "columns", "--with-drop", "b", "-o", "r.npy")
    expect(np.corrcoef(X)[:, [0, 2, 3]])


def test_repeated_names_get_a_warning(command):
    pd.DataFrame(X, ["a", "twin", "b", "twin"]).add_prefix("s").to_csv("x.csv")
    assert "1 duplicate name, first 'twin'" in command("-i", "x.csv", "-o", "r.npy", "-q")


@pytest.mark.parametrize(
    ("name", "advice"), [("t.parquet", "read_parquet"), ("t.XLSX", "read_excel"), ("t.vcf.gz", "--vcf")]
)
def test_a_foreign_format_comes_with_its_converter(command, name, advice):
    assert advice in command("-i", name, "-o", "r.npy", status=2)
