"""Paths as inputs and outputs, corr.read, and keywords that come from the table of options."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import corr
from corr import _hints, _keywords
from samples import assert_close, grouped

PRICES = pd.DataFrame(
    np.exp(grouped(5, 30).T), pd.date_range("2024-01-01", periods=30, name="day"), ["e", "d", "ç", "b", "a"]
)
RETURNS = np.log(PRICES).diff().corr()
AS_RETURNS = {"transform": "log-returns", "precision": "f64"}


@pytest.fixture(autouse=True)
def prices_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PRICES.to_csv("prices.csv")


def test_a_path_gives_an_array_or_on_request_a_frame():
    r = corr.correlate(Path("prices.csv"), by="columns", **AS_RETURNS)
    assert type(r) is np.ndarray
    assert_close(r, RETURNS)
    pd.testing.assert_frame_equal(corr.correlate("prices.csv", by="columns", output="frame", **AS_RETURNS), RETURNS)


def test_read():
    data = corr.read("prices.csv", by="columns", drop=["d"])
    kept = PRICES.drop(columns="d")
    assert (data.shape, data.variables, data.observations[0]) == ((4, 30), list(kept), "2024-01-01")
    assert_close(np.asarray(data), kept.T)
    assert_close(corr.correlate(data, PRICES[::-1], precision="f64"), PRICES.corr().drop("d"))
    np.save("x.npy", np.eye(3, dtype=np.int8))
    plain = corr.read("x.npy")
    assert (plain.variables, np.asarray(plain).dtype, np.asarray(plain, int).sum()) == (None, np.float32, 3)


def test_read_refuses_what_it_would_ignore():
    with pytest.raises(corr.UsageError, match="transform"):
        corr.read("prices.csv", by="columns", transform="diff")
    with pytest.raises(corr.UsageError, match="by"):
        corr.correlate(corr.read("prices.csv", by="columns"), by="columns")


def test_a_dataset_keeps_its_array_alive():
    data = corr.read(grouped(3, 100_000))
    np.ones((3, 100_000))
    assert_close(corr.correlate(data), np.corrcoef(grouped(3, 100_000)))


@pytest.mark.parametrize("x", ["prices.csv", PRICES])
def test_out_may_be_a_path(x):
    assert corr.correlate(x, by="columns", out="r.csv", validate=True, report="report.json", **AS_RETURNS) is None
    pd.testing.assert_frame_equal(pd.read_csv("r.csv", index_col=0), RETURNS)
    assert json.loads(Path("report.json").read_text())["validation"] == corr.last_report()["validation"]
    corr.correlate(x, by="columns", out="r.npy", upper=True, **AS_RETURNS)
    assert_close(np.load("r.npy"), RETURNS.to_numpy()[np.triu_indices(5, 1)])
    corr.top_k(x, 1, by="columns", out="edges.tsv")
    assert list(pd.read_csv("edges.tsv", sep="\t").iloc[:, 0]) == list(PRICES)


def test_files_beside_a_returned_result():
    r = corr.correlate(PRICES, upper=True, p_values="p.npy", labels_out="names.txt")
    assert_close(r, PRICES.corr().to_numpy()[np.triu_indices(5, 1)])
    np.testing.assert_allclose(np.load("p.npy"), corr.test(PRICES, upper=True).p)
    assert Path("names.txt").read_text().split() == list(PRICES)


def test_by_reaches_a_file_and_an_array_alike():
    x, expected = PRICES.to_numpy(), PRICES.corr()
    for first, second in [(x, "prices.csv"), ("prices.csv", x)]:
        assert_close(corr.correlate(first, second, by="columns"), expected)
    assert_close(corr.correlate(x.T, "prices.csv", with_by="columns"), expected)
    assert_close(corr.correlate("prices.csv", x.T, by="columns", with_by="rows"), expected)


def test_edges_of_a_file():
    expected = pd.DataFrame(corr.top_k(PRICES, 2))
    edges = corr.top_k("prices.csv", 2, by="columns", precision="f64", output="frame")
    pd.testing.assert_frame_equal(edges, expected)
    assert corr.top_k("prices.csv", 2, by="columns")["row"].dtype == np.int64


def test_heatmap():
    assert corr.heatmap(PRICES, "r.png", heatmap_range=(-0.5, 1), order_out="order.txt") is None
    assert imread("r.png").std() > 0.1
    assert sorted(Path("order.txt").read_text().split()) == sorted(PRICES)


def test_validate_in_memory():
    corr.pairs(PRICES, threshold=0.1, validate="full")
    assert corr.last_report()["validation"]["passed"]
    corr.correlate(PRICES, validate=False)
    assert "validation" not in corr.last_report()


def test_dry_run_writes_nothing():
    plan = corr.correlate("prices.csv", by="columns", out="r.npy", dry_run=True)
    assert (plan["rows"], plan["columns"], plan["precision"]) == (5, 30, "f32")
    assert not Path("r.npy").exists()


def test_messages_spell_keywords():
    with pytest.raises(corr.UsageError, match=r"with_transform needs y"):
        corr.correlate(PRICES, with_transform="diff")
    with pytest.raises(corr.UsageError, match=r"threshold=0\b"):
        corr.correlate(PRICES, upper=True, out="r.csv")
    with pytest.raises(corr.InputError, match=r"absent\.csv"):
        corr.correlate("absent.csv")


def test_names_and_paths_that_are_not_utf8():
    path = b"caf\xe9.csv".decode(errors="surrogateescape")
    PRICES.to_csv(path)
    assert corr.read(path, by="columns").shape == (5, 30)
    with pytest.raises(corr.UsageError, match="null"):
        corr.correlate("prices.csv\0.npy")


def test_every_keyword_has_a_type_hint():
    assert _hints.AllKeywords.__annotations__.keys() == _keywords.ALL.keys()


def test_every_option_is_documented():
    documented = [name for name, *_, help, _ in corr._core.request_options if help and name not in ("input", "with")]
    assert len(documented) > 30
    assert [name for name in documented if f" {name}=" not in corr.correlate.__doc__] == []
