"""The criteria, fields and forms of edges, and summaries, against NumPy."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import corr
from samples import assert_close, grouped

X = grouped(12, 40)
R = np.corrcoef(X)
OFF_DIAGONAL = R - np.eye(12)
NAMES = list("abcdefghijkl")
FRAME = pd.DataFrame(X.T, columns=NAMES)


def test_fields_come_in_the_order_given():
    edges = corr.pairs(X, threshold=0.3, fields=["r2", "col", "row"])
    assert list(edges) == ["r2", "col", "row"]
    assert_close(edges["r2"], R[edges["row"], edges["col"]] ** 2)
    assert list(corr.top_k(FRAME, 1, fields="col,p")["col"]) == [NAMES[i] for i in abs(OFF_DIAGONAL).argmax(axis=1)]


def test_the_criteria_are_keywords():
    upper = R[np.triu_indices(12, 1)]
    assert_close(np.sort(corr.pairs(X, density=0.5, sign="signed")["r"]), np.sort(upper)[33:])
    assert corr.last_report()["cut"] == pytest.approx(np.sort(upper)[33])
    assert_close(corr.pairs(X, max_p=0.01)["r"], upper[corr.test(X, upper=True).p <= 0.01])
    assert_close(corr.pairs(X, within=1)["r"], np.diag(R, 1))


def test_sparse_is_symmetric_where_pairs_are_listed_once():
    strong = np.where(abs(OFF_DIAGONAL) >= 0.3, R, 0)
    matrix = corr.pairs(FRAME, threshold=0.3, output="sparse")
    assert (matrix.format, matrix.nnz) == ("csr", np.count_nonzero(strong))
    assert_close(matrix.toarray(), strong)
    assert_close(corr.pairs(X, threshold=0.3, fields="row,col,r2", output="sparse").toarray(), strong**2)
    assert_close(corr.pairs(X[:3], X[3:], threshold=0.3, output="sparse").toarray(), strong[:3, 3:])
    best = abs(OFF_DIAGONAL) == abs(OFF_DIAGONAL).max(axis=1, keepdims=True)
    assert_close(corr.top_k(X, 1, output="sparse").toarray(), np.where(best, R, 0))
    assert corr.pairs(X, threshold=1, output="sparse").shape == (12, 12)


def test_summaries():
    found = corr.summary(FRAME, ["strength", "degree", "rms"], threshold=0.3, sign="positive")
    assert [(name, type(values)) for name, values in found.items()] == [
        (name, np.ndarray) for name in ("strength", "degree", "rms")
    ]
    assert_close(found["degree"], (OFF_DIAGONAL >= 0.3).sum(axis=1))
    assert_close(found["strength"], np.where(OFF_DIAGONAL >= 0.3, R, 0).sum(axis=1))
    assert_close(found["rms"], np.sqrt((OFF_DIAGONAL**2).sum(axis=1) / 11))
    assert_close(corr.summary(X[:2], "mean-z", X[2:])["mean-z"], np.arctanh(R[:2, 2:]).mean(axis=1))


def test_summaries_as_frames_and_files(tmp_path):
    expected = pd.DataFrame({"mean": OFF_DIAGONAL.sum(axis=1) / 11}, NAMES)
    pd.testing.assert_frame_equal(corr.summary(FRAME, "mean", output="frame"), expected)
    assert corr.summary(pl.from_pandas(FRAME), "mean", output="frame")["variable"].to_list() == NAMES
    sites = xr.DataArray(X, {"site": NAMES}, ("site", "time"))
    assert_close(corr.summary(sites, "mean", output="frame")["mean"].sel(site="c"), expected.loc["c", "mean"])
    assert corr.summary(FRAME, "mean", out=tmp_path / "mean.csv") is None
    assert_close(pd.read_csv(tmp_path / "mean.csv", index_col=0), expected)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: corr.summary(X, []), "summary is empty"),
        (lambda: corr.summary(X, "median"), "degree"),
        (lambda: corr.summary(X, "mean", output="sparse"), "for edges"),
        (lambda: corr.summary(X, "mean", out=np.empty((12, 1))), "no matrix"),
        (lambda: corr.test(X, threshold=0.5), "no matrix"),
        (lambda: corr.correlate(X, output="sparse"), "for edges"),
        (lambda: corr.top_k(X, 1, output="sparse", fields="row,col,r,p"), "one value"),
        (lambda: corr.top_k(X, 1, output="sparse", fields="r2"), "needs row, col"),
        (lambda: corr.top_k(X, 1, fields="q"), "add fdr"),
    ],
)
def test_what_does_not_combine_is_refused(call, words):
    with pytest.raises(corr.UsageError, match=words):
        call()
