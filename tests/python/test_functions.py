"""The functions of the matrix as keywords. tests/functions has their values and their combinations."""

import numpy as np
import pandas as pd
import pytest

import corr
from samples import assert_close, grouped

X = grouped(40, 60).astype(np.float64)
FRAME = pd.DataFrame(X.T).add_prefix("g")
INVERSE = np.linalg.inv(np.cov(X))
PARTIAL = 2 * np.eye(40) - INVERSE / np.sqrt(np.outer(INVERSE.diagonal(), INVERSE.diagonal()))


def test_keywords_keep_the_labels_and_set_the_precision():
    partial = corr.correlate(FRAME.astype("f4"), partial=True, validate=True)
    assert list(partial.index) == list(FRAME.columns)
    assert partial.to_numpy().dtype == np.float64
    np.testing.assert_allclose(partial, PARTIAL, atol=1e-5)
    assert_close(corr.correlate(X, shrink=1), np.eye(40))
    assert corr.last_report()["shrinkage"] == 1


def test_edges_have_weights():
    tom = corr.correlate(X, tom=True)
    edges = corr.top_k(X, 2, tom="unsigned", distance=True)
    assert list(edges) == ["row", "col", "weight"]
    assert_close(edges["weight"], 1 - tom[edges["row"], edges["col"]])
    assert_close(corr.pairs(X, tom=True, threshold=0, output="sparse").toarray(), tom - np.eye(40))


def test_soft_threshold():
    fits = corr.soft_threshold(X, adjacency="hybrid", powers=range(1, 30))
    k = (np.maximum(np.corrcoef(X), 0) ** 3).sum(axis=1) - 1
    np.testing.assert_allclose(
        [fits[name][2] for name in ("mean_k", "median_k", "max_k")], [k.mean(), np.median(k), k.max()]
    )
    assert fits.estimate == next(iter(fits["power"][fits["r2"] > 0.85]), None)
    frame = corr.soft_threshold(FRAME, adjacency="hybrid", powers=range(1, 30), output="frame")
    pd.testing.assert_frame_equal(frame, pd.DataFrame(dict(fits)))
    assert frame.attrs["estimate"] == fits.estimate


def test_errors_name_keywords():
    with pytest.raises(corr.InputError, match='shrink="ledoit-wolf"'):
        corr.correlate(X[:, :10], partial=True)
    with pytest.raises(corr.UsageError, match="powers"):
        corr.correlate(X, powers=[1, 2])


@pytest.mark.skipif(corr._core.gpu_count() == 0, reason="needs a GPU")
@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize(
    "keywords",
    [
        {"tom": True},
        {"tom": True, "missing": "complete", "gpu_memory": "2M"},
        {"shrink": "ledoit-wolf", "partial": True},
        {"repair": True, "tom": "signed", "distance": True},
    ],
)
def test_data_and_results_on_the_gpu(keywords, upper):
    torch = pytest.importorskip("torch")
    x = grouped(600, 60).astype(np.float64)
    for data in x, x.reshape(2, 300, 60):
        got = corr.correlate(torch.from_numpy(data).cuda(), upper=upper, **keywords)
        assert got.is_cuda
        np.testing.assert_allclose(got.cpu(), corr.correlate(data, upper=upper, device="cpu", **keywords), atol=1e-10)
