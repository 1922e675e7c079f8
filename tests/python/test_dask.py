"""corr.dask against the single-machine functions."""

import os
import signal
import time
import types

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_worker
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import corr
from corr.dask import _tasks, _workers
from samples import METHODS, assert_close, assert_same_edges, grouped

pytestmark = pytest.mark.filterwarnings("ignore::corr.DataWarning")

chunkings = st.tuples(st.integers(4, 30), st.integers(10, 40))
block_sizes = st.sampled_from([5, 11, 23, None])
rules = st.sampled_from(["pairwise", "complete", "propagate"])
criteria = st.fixed_dictionaries(
    {},
    optional={
        "threshold": st.sampled_from([0.2, 0.6]),
        "fdr": st.sampled_from([1e-9, 0.01, 0.3]),
        "sign": st.sampled_from(["positive", "negative", "signed"]),
        "density": st.sampled_from([0.001, 0.1, 0.7]),
        "max_p": st.sampled_from([1e-4, 0.2]),
        "within": st.sampled_from([0, 3, 14]),
    },
)


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def inputs(seed, two):
    x = grouped(35, 40, seed, gaps=0.01)
    x[3] = 1
    return (x[:23], x[23:]) if two else (x[:23], None)


def lazy(x, chunks):
    return None if x is None else da.from_array(x, chunks=chunks)


@given(st.integers(0, 99), st.booleans(), chunkings, block_sizes, st.sampled_from(METHODS), rules)
def test_correlate(seed, two, chunks, block_size, method, missing):
    x, y = inputs(seed, two)
    r = corr.dask.correlate(lazy(x, chunks), lazy(y, 7), method=method, missing=missing, block_size=block_size)
    expected = corr.correlate(x, y, method=method, missing=missing)
    assert (r.shape, r.dtype) == (expected.shape, expected.dtype)
    r = r.compute()
    assert_close(r, expected)
    assert two or np.array_equal(r, r.T, equal_nan=True)


@settings(max_examples=25)
@given(st.integers(0, 99), st.booleans(), chunkings, block_sizes, st.integers(1, 30), rules, criteria)
def test_top_k(seed, two, chunks, block_size, k, missing, criteria):
    x, y = inputs(seed, two)
    edges = corr.dask.top_k(lazy(x, chunks), k, y, missing=missing, block_size=block_size, **criteria)
    assert_same_edges(edges, corr.top_k(x, k, y, missing=missing, **criteria))


@settings(max_examples=25)
@given(st.integers(0, 99), st.booleans(), chunkings, block_sizes, rules, criteria.filter(lambda c: c.keys() - {"sign"}))
def test_pairs(seed, two, chunks, block_size, missing, criteria):
    x, y = inputs(seed, two)
    edges = corr.dask.pairs(lazy(x, chunks), y, missing=missing, block_size=block_size, **criteria)
    assert_same_edges(edges, corr.pairs(x, y, missing=missing, **criteria))


@settings(max_examples=15)
@given(st.integers(0, 99), st.booleans(), block_sizes, criteria)
def test_summary(seed, two, block_size, criteria):
    x, y = inputs(seed, two)
    names = ["rms", "degree", "strength", "mean", "mean-z"]
    criteria = {name: value for name, value in criteria.items() if name in ("threshold", "sign", "within")}
    found = corr.dask.summary(x, names, y, block_size=block_size, **criteria)
    assert list(found) == names
    assert_close(list(found.values()), list(corr.summary(x, names, y, **criteria).values()))


def test_fields_and_forms():
    x, on = grouped(12, 30), {"threshold": 0.3, "fields": ["col", "row", "r2"]}
    edges = corr.dask.pairs(x, block_size=5, output="frame", **on)
    pd.testing.assert_frame_equal(edges, corr.pairs(x, output="frame", **on))
    matrix = corr.dask.pairs(x, block_size=5, output="sparse", **on)
    assert_close(matrix.toarray(), corr.pairs(x, output="sparse", **on).toarray())


def test_ties_go_to_the_lower_index_through_every_level_of_merging():
    x = np.tile([[1, 2, 3, 4, 6, 5], [6, 4, 5, 3, 2, 1]], (18, 1))
    edges = corr.dask.top_k(x, 20, method="kendall", block_size=2)
    assert_same_edges(edges, corr.top_k(x, 20, method="kendall"), "f32")
    edges = corr.dask.pairs(x, density=0.3, method="kendall", block_size=6)
    assert_same_edges(edges, corr.pairs(x, density=0.3, method="kendall"), "f32")


def test_one_triangle_is_computed_and_only_on_demand(monkeypatch):
    computed, matrix = [], _tasks.Block.matrix
    monkeypatch.setattr(_tasks.Block, "matrix", lambda block, x, y: computed.append(block.place) or matrix(block, x, y))
    r = corr.dask.correlate(grouped(12, 9), block_size=4)
    assert computed == []
    r.compute()
    assert sorted(computed) == [(0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2)]


def test_different_options_are_different_graphs():
    x = da.from_array(grouped(6, 9))
    pearson, spearman = dask.compute(corr.dask.correlate(x), corr.dask.correlate(x, method="spearman"))
    assert not np.allclose(pearson, spearman)


def test_columns_integers_masks_and_unknown_chunks():
    counts = np.round(10 * grouped(9, 40)).astype(np.int16)
    x = da.from_array(counts, chunks=4)
    assert_close(corr.dask.correlate(x.T, by="columns", block_size=4).compute(), np.corrcoef(counts), "f32")
    assert_close(corr.dask.correlate(x[x[:, 0] > 0]).compute(), np.corrcoef(counts[counts[:, 0] > 0]), "f32")
    assert_close(corr.dask.correlate(x[0], x).compute(), np.corrcoef(counts)[:1], "f32")
    for missing in "pairwise", "complete":
        r = corr.dask.correlate(da.ma.masked_greater(x, 30), missing=missing, block_size=4).compute()
        assert_close(r, corr.correlate(np.ma.masked_greater(counts, 30), missing=missing), "f32")


def test_sparse_chunks():
    dense = np.maximum(grouped(9, 40, gaps=0.01), 0)
    x = da.from_array(sparse.csr_matrix(dense), chunks=(4, 25))
    for missing in "pairwise", "complete":
        r = corr.dask.correlate(x, missing=missing, block_size=4).compute()
        assert_close(r, corr.correlate(dense, missing=missing))
    assert_same_edges(corr.dask.pairs(x, within=2, block_size=4), corr.pairs(dense, within=2))


def test_mistakes_are_refused_before_anything_is_computed():
    x = da.from_delayed(dask.delayed(pytest.fail)("computed"), (8, 9), float)
    with pytest.raises(corr.UsageError, match="method"):
        corr.dask.correlate(x, method="best")
    with pytest.raises(corr.UsageError, match="block_size"):
        corr.dask.correlate(x, block_size=0)
    with pytest.raises(corr.UsageError, match="cosine"):
        corr.dask.pairs(x, fdr=0.1, method="cosine")
    with pytest.raises(corr.InputError, match="observations"):
        corr.dask.top_k(x, 2, x.T)
    with pytest.raises(TypeError, match="to_numpy"):
        corr.dask.correlate(pd.DataFrame(np.eye(3)))


def test_a_gap_is_located():
    x = grouped(8, 9)
    x[6, 2] = np.nan
    with pytest.raises(corr.InputError, match="from variable 4"):
        corr.dask.correlate(x, missing="error", block_size=4)[4:, 4:].compute()


def test_thin_edges_get_a_warning():
    with pytest.warns(corr.DataWarning, match="fewer than 10"):
        corr.dask.top_k(grouped(8, 12, gaps=0.3), 2, block_size=4)


def test_keywords_reach_every_block_or_are_named():
    x = np.exp(grouped(9, 30))
    r = corr.dask.correlate(x, transform="log-returns", block_size=4).compute()
    assert_close(r, np.corrcoef(np.diff(np.log(x))))
    for keyword, value in {"validate": True, "upper": True, "normalize": "cpm", "top_variance": 3, "fdr": 0.1}.items():
        with pytest.raises(corr.UsageError, match=f"cannot take {keyword}"):
            corr.dask.correlate(x, **{keyword: value})


@pytest.mark.parametrize(
    "keywords",
    [
        {"observations": "^0-4", "variables": [1, 2, 5, 7, 8], "half_life": 9},
        {"regress": grouped(2, 30, 1).T, "detrend": 1, "missing": "mean"},
        {"weights": np.arange(30) % 7 > 0, "method": "bicor", "max_outliers": 0.1},
        {"min_nonzero": 5, "max_missing": 0.2, "transform": "diff"},
        {"adjacency": "signed", "power": 3, "distance": True},
        {"distance": True},
    ],
)
def test_keywords_of_one_variable_or_pair(keywords):
    x = grouped(9, 30, gaps=0.02)
    x[3:6, 3:], x[0, ::3] = np.eye(3, 27), np.nan
    assert_close(corr.dask.correlate(x, block_size=3, **keywords).compute(), corr.correlate(x, **keywords))
    edges = corr.dask.top_k(x, 2, block_size=3, output="frame", **keywords)
    pd.testing.assert_frame_equal(edges, corr.top_k(x, 2, output="frame", **keywords))
    if "distance" not in keywords:
        found = corr.dask.summary(x, "rms", block_size=3, output="frame", **keywords)
        pd.testing.assert_frame_equal(found, corr.summary(x, "rms", output="frame", **keywords))


def test_the_client_hears_once_that_the_cpu_stood_in(monkeypatch):
    run, told = corr._jobs.run_quietly, ["the CPU stood in for the GPU: no memory", "x has 1 missing cell"]
    monkeypatch.setattr(corr._jobs, "run_quietly", lambda *arguments: (run(*arguments)[0], told))
    with pytest.warns(corr.DataWarning) as caught:
        corr.dask.correlate(grouped(8, 9), block_size=4).compute()
    assert [str(warning.message) for warning in caught] == told[:1]


def test_query_planning(run_script):
    script = """
        import dask.array as da, numpy as np, corr.dask
        x = np.random.default_rng(0).normal(size=(9, 30))
        x[2, 3] = np.nan
        lazy = da.from_array(x.T, chunks=(7, 5)) + 1
        assert hasattr(lazy, "expr")
        on = {"by": "columns", "block_size": 4, "missing": "complete"}
        expected = np.corrcoef(np.delete(x, 3, axis=1))
        r = corr.dask.correlate(lazy, **on)
        np.testing.assert_allclose(r.compute(), expected)
        np.testing.assert_allclose((2 * r[5:, :3]).compute(), 2 * expected[5:, :3])
        np.testing.assert_allclose(corr.dask.correlate(lazy[:, 0], lazy, **on).compute(), expected[:1])
        np.testing.assert_allclose(corr.dask.pairs(lazy, fdr=1, **on)["r"], expected[np.triu_indices(9, 1)])
        print(len(corr.dask.top_k(lazy, 2, **on)["r"]))
    """
    assert run_script(script, DASK_ARRAY__QUERY_PLANNING="True") == "18"


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        ([None] * 4, [0, 1, 2, 0]),
        (["4,6,10"] * 4, [0, 1, 2, 0]),
        (["GPU-b, GPU-a, GPU-c"] * 3, [1, 0, 2]),
        (["0,1,2", "1,2,0", "2,0,1"], [0, 0, 0]),
    ],
)
def test_workers_take_different_gpus(visible, expected):
    assert [_workers.gpu_of_worker(number, 3, listed) for number, listed in enumerate(visible)] == expected


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_of_processes(client):
    x = grouped(600, 50, gaps=0.001).astype(np.float32)
    with dask.config.set(scheduler="distributed"):
        r = corr.dask.correlate(lazy(x, (170, 20))).compute()
        edges = corr.dask.pairs(lazy(x, 100), fdr=1e-4, precision="f64")
    assert_close(r, corr.correlate(x, precision="f64"), "f32")
    assert np.array_equal(r, r.T)
    assert_same_edges(edges, corr.pairs(x, fdr=1e-4, precision="f64"))
    assert list(client.run(lambda: len(corr._engines._slots)).values()) == [1, 1]


def test_workers_without_numbers_count_those_of_their_machine(client):
    def number():
        worker = types.SimpleNamespace(name="unnumbered", address=get_worker().address)
        return _workers._number_of.__wrapped__(worker)

    numbers = [client.submit(number, workers=address, pure=False) for address in client.nthreads()]
    assert sorted(client.gather(numbers)) == [0, 1]


@pytest.mark.parametrize("job", ["correlate", "top_k"])
def test_a_worker_is_killed_in_mid_run(client, tmp_path, job):
    def die_once(panel, block_id):
        """The last panel gives its worker time to compute a block, and then kills it."""
        if block_id[0] == 5 and not (tmp_path / "killed").exists():
            deadline = time.monotonic() + 5
            while corr.last_report() is None and time.monotonic() < deadline:
                time.sleep(0.01)
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return panel

    client.wait_for_workers(2, timeout=60)
    client.run(lambda: setattr(corr._engines, "_report", None))
    x = grouped(600, 50)
    doomed = lazy(x, (100, 50)).map_blocks(die_once, meta=x)
    with dask.config.set(scheduler="distributed"):
        if job == "correlate":
            r = corr.dask.correlate(doomed, block_size=100).compute()
            assert_close(r, np.corrcoef(x))
            assert np.array_equal(r, r.T)
        else:
            assert_same_edges(corr.dask.top_k(doomed, 5, block_size=100), corr.top_k(x, 5))
    assert (tmp_path / "killed").exists()
