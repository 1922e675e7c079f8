"""Lists, arrays and frames that stand in for the preparation's LISTs and files."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import corr
from samples import assert_close, grouped

X = grouped(6, 30)
R = np.corrcoef(X)
DAYS = pd.date_range("2024-01-01", periods=30, name="day")
FRAME = pd.DataFrame(X.T, DAYS, ["a", "b,c", "d", "e1", "e2", 7])
WEIGHTS = np.random.default_rng(1).uniform(size=30)
CONFOUNDS = pd.DataFrame({"age": grouped(1, 30, 2)[0], "site": list("xyz") * 10}, DAYS)


def residual_r(*regressors):
    design = np.column_stack([np.ones(30), *regressors])
    return np.corrcoef((X.T - design @ np.linalg.lstsq(design, X.T, rcond=None)[0]).T)


@pytest.mark.parametrize(
    "variables", [[1, 3, 4], "1,3-4", "^0,2,5", np.array([4, 3, 1]), np.isin(range(6), [1, 3, 4]), {1, 3, 4}]
)
def test_lists_of_indices(variables):
    assert_close(corr.correlate(X, variables=variables), np.corrcoef(X[[1, 3, 4]]))
    assert list(corr.correlate(X, variables=variables, output="frame").index) == [1, 3, 4]


def test_lists_of_labels(tmp_path):
    kept = FRAME.iloc[:, [1, 3, 4, 5]]
    (tmp_path / "names.txt").write_text("b,c\ne*\n7\n")
    for variables in ["b,c", "e*", 7], kept.columns, FRAME.columns.isin(kept.columns), tmp_path / "names.txt":
        pd.testing.assert_frame_equal(corr.correlate(FRAME, variables=variables), kept.corr())
    for observations in DAYS[10:], DAYS >= "2024-01-11", pd.Series(DAYS[9] < DAYS):
        pd.testing.assert_frame_equal(corr.correlate(FRAME, observations=observations), FRAME[10:].corr())


def test_a_query_keeps_its_labels():
    pd.testing.assert_frame_equal(corr.correlate(FRAME, query=["d", 7]), FRAME.corr().loc[["d", 7]])
    assert list(corr.top_k(FRAME, 2, query="d")["row"]) == ["d", "d"]
    assert_close(corr.pairs(X, threshold=0, query=[2], output="sparse").toarray(), (R - np.eye(6))[2:3])


def test_truth_values_must_fit(tmp_path):
    with pytest.raises(corr.UsageError, match="2 truth values, but there are 6"):
        corr.correlate(X, variables=[True, False])
    np.save(tmp_path / "x.npy", X)
    with pytest.raises(corr.UsageError, match=r"corr\.read"):
        corr.correlate(tmp_path / "x.npy", variables=[True] * 6)
    assert_close(corr.correlate(corr.read(tmp_path / "x.npy"), variables=np.arange(6) < 2), R[:2, :2])


@pytest.mark.parametrize(
    "weights",
    [WEIGHTS, list(WEIGHTS), WEIGHTS[:, None], pd.Series(WEIGHTS), pd.Series(WEIGHTS, DAYS)[::-1], pl.Series(WEIGHTS)],
)
def test_weights(weights):
    assert_close(corr.correlate(FRAME, weights=weights, method="covariance"), np.cov(X, aweights=WEIGHTS))


def test_integer_labels_are_matched_as_pandas_would():
    some = FRAME.reset_index(drop=True)[5:]
    expected = np.cov(X[:, 5:], aweights=WEIGHTS[5:])
    assert_close(corr.correlate(some, weights=pd.Series(WEIGHTS), method="covariance"), expected)


@pytest.mark.parametrize("as_table", [lambda frame: frame, pl.from_pandas, pa.table])
def test_regressors_with_words(as_table):
    table = as_table(CONFOUNDS[::-1].reset_index())
    dated = FRAME.rename(columns=str).reset_index()
    sites = pd.get_dummies(CONFOUNDS["site"])
    assert_close(corr.correlate(dated, index="day", regress=table), residual_r(CONFOUNDS["age"], sites))
    assert_close(corr.correlate(dated, index="day", regress=table, regress_columns=["site"]), residual_r(sites))


def test_regressors_as_arrays_and_series():
    age = CONFOUNDS["age"]
    for regress in age, age[::-1], age.to_numpy(), np.c_[age, 2 * age], [age, 2 * age]:
        assert_close(corr.correlate(FRAME, regress=regress), residual_r(age))
    batch = pd.Series([1, 2, 3] * 10, dtype="category")
    for regress in batch, list("xyz") * 10:
        assert_close(corr.correlate(X, regress=regress), residual_r(pd.get_dummies(batch)))
    with pytest.raises(corr.InputError, match="29 observations"):
        corr.correlate(X, regress=np.c_[age, age][1:])


@pytest.mark.parametrize("matrix", [sparse.csr_matrix, np.asarray])
def test_it_is_cells_that_are_normalized(matrix):
    counts = np.random.default_rng(0).poisson(3, (20, 9)).astype(float)
    scaled = np.log2(1 + counts / counts.sum(axis=1, keepdims=True) * 100)
    data, steps = anndata.AnnData(matrix(counts)), {"normalize": 100, "transform": "log2p1"}
    assert_close(corr.correlate(data, **steps), np.corrcoef(scaled.T))
    assert_close(corr.correlate(data, by="cells", **steps), np.corrcoef(scaled))
