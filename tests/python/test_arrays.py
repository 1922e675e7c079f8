"""NumPy arrays of every kind, in and out."""

import pickle
import tracemalloc

import numpy as np
import pytest

import corr
from samples import assert_close, grouped

X = grouped(7, 24)
R = np.corrcoef(X)


def unaligned(x):
    records = np.zeros(x.shape, [("pad", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


def read_only(x):
    view = x.view()
    view.flags.writeable = False
    return view


LAYOUTS = {
    "c": np.ascontiguousarray,
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(np.repeat(x, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": unaligned,
    "read-only": read_only,
    "nothing masked": np.ma.masked_invalid,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", list("?bBhHiIlLqQefdg"))
def test_any_real_dtype_in_any_layout(dtype, layout):
    if dtype == "?":
        x = X > 0
    elif dtype.isupper():
        # Past the signed type's range, to tell the two apart.
        x = ((X - X.min()) / np.ptp(X) * 0.99 * np.iinfo(dtype).max).astype(dtype)
    else:
        x = (10 * X).astype(dtype)
    r = corr.correlate(x.copy() if (dtype, layout) == ("g", "swapped") else LAYOUTS[layout](x))
    assert type(r) is np.ndarray
    assert r.dtype == (np.float64 if dtype in "dg" else np.float32)
    assert_close(r, np.corrcoef(x.astype(np.float64)), "f64" if dtype in "dg" else "f32")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_copy_is_made(layout):
    x = LAYOUTS[layout](grouped(8, 50_000).astype(np.float32))
    tracemalloc.start()
    corr.correlate(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_memory_map(tmp_path):
    np.save(tmp_path / "x.npy", X)
    r = corr.correlate(np.load(tmp_path / "x.npy", mmap_mode="r"))
    assert type(r) is np.ndarray
    assert_close(r, R)


def test_broadcast_rows():
    assert_close(corr.correlate(np.broadcast_to(X[0], (3, 24))), np.ones((3, 3)))


def test_masked_cells_are_missing_and_stay_untouched():
    counts = np.round(10 * X).astype(np.int64)
    masked = np.ma.masked_greater(counts, 20)
    with pytest.warns(corr.DataWarning, match="missing"):
        r = corr.correlate(masked)
        expected = corr.correlate(np.where(counts > 20, np.nan, counts))
    assert r.dtype == np.float32
    assert_close(r, expected, "f32")
    np.testing.assert_array_equal(masked.data, counts)


def test_a_list_keeps_its_masks():
    rows = [X[0], *np.ma.masked_greater(X[1:], 2)]
    assert any(np.ma.is_masked(row) for row in rows)
    with pytest.warns(corr.DataWarning, match="missing"):
        assert_close(corr.correlate(rows), corr.correlate(np.vstack([X[0], np.where(X[1:] > 2, np.nan, X[1:])])))


def test_shapes():
    assert_close(corr.correlate(X.T, by="columns"), R)
    assert_close(corr.correlate(X.tolist()), R)
    assert_close(corr.correlate(X[0]), [[1]])
    assert_close(corr.correlate(X[0], X), R[:1])
    assert_close(corr.correlate(X.T, X[2], by="columns"), R[:, 2:3])
    assert corr.correlate(X[0], upper=True).shape == (0,)


def test_either_float64_input_gives_float64():
    single = X.astype(np.float32)
    assert corr.correlate(single, X).dtype == corr.correlate(X, single).dtype == np.float64
    assert corr.correlate(single, method="covariance").dtype == np.float64
    assert corr.top_k(single, 1)["r"].dtype == np.float32


def test_results_are_ordinary_arrays():
    r = corr.correlate(X)
    corr.release()
    np.fill_diagonal(r, 0)
    assert r.flags.c_contiguous
    assert_close(pickle.loads(pickle.dumps(r)), R - np.eye(7))


def test_no_edges():
    edges = corr.pairs(X, threshold=1)
    assert [column.shape for column in edges.values()] == [(0,)] * 5


@pytest.mark.parametrize("layout", ["c", "fortran", "strided", "reversed"])
@pytest.mark.parametrize(("dtype", "precision"), [(np.float32, "f32"), (np.float64, "f64")])
def test_out_is_filled(layout, dtype, precision):
    out = LAYOUTS[layout](np.zeros((3, 7), dtype))
    assert corr.correlate(X[:3], X, out=out) is out
    assert_close(out, R[:3], precision)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"out": np.empty((7, 6))}, corr.UsageError, r"shape \(7, 7\)"),
        ({"out": np.empty((7, 7), int)}, corr.UsageError, "float32 or float64"),
        ({"out": np.empty((7, 7)), "precision": "f32"}, corr.UsageError, "precision"),
        ({"out": read_only(np.empty((7, 7)))}, corr.UsageError, "writable"),
        ({"out": unaligned(np.empty((7, 7)))}, corr.UsageError, "aligned"),
        ({"out": X[:, :7]}, corr.UsageError, "overlaps"),
        ({"out": [[0.0] * 7] * 7}, TypeError, "list"),
        ({"method": "Pearson"}, corr.UsageError, r"method: expected pearson\|spearman.*not 'Pearson'"),
        ({"missing": 0}, corr.UsageError, "missing: expected"),
        ({"precision": "f16"}, corr.UsageError, "precision: expected"),
        ({"device": "cuda"}, corr.UsageError, "device: expected"),
        ({"by": 0}, corr.UsageError, "by must be"),
        ({"min_overlap": -1}, corr.UsageError, "overlap"),
        ({"min_overlap": 2.5}, TypeError, "integer"),
        ({"y": X, "upper": True}, corr.UsageError, "upper"),
        ({"y": X[:, 1:]}, ValueError, "23"),
        ({"x": X[None, None]}, corr.InputError, "4 dimensions"),
        ({"x": {"a": X[0]}}, TypeError, "x is of type dict"),
        ({"y": (row for row in X)}, TypeError, "y is of type generator"),
        ({"x": [{"a": 1}, {"a": 2}]}, TypeError, "x holds an object of type dict"),
        ({"metod": "kendall"}, TypeError, "'metod'; did you mean 'method'"),
        ({"x": 1.0}, corr.InputError, "0 dimensions"),
        ({"x": X[:0]}, corr.InputError, "x"),
        ({"x": X[:, :0]}, corr.InputError, "x"),
        ({"x": X * 1j}, TypeError, "complex128"),
        ({"x": [["a", "b"]]}, TypeError, "real numbers"),
        ({"x": np.broadcast_to(X[0], (10**9, 24))}, MemoryError, "cannot allocate"),
    ],
)
def test_bad_arguments_are_named(arguments, error, words):
    with pytest.raises(error, match=words) as raised:
        corr.correlate(**{"x": X} | arguments)
    assert type(pickle.loads(pickle.dumps(raised.value))) is type(raised.value)


@pytest.mark.parametrize(
    "call",
    [
        lambda: corr.pairs(X),
        lambda: corr.pairs(X, threshold=-0.5),
        lambda: corr.pairs(X, threshold=np.nan),
        lambda: corr.pairs(X, fdr=2),
        lambda: corr.top_k(X, 0),
        lambda: corr.top_k(X, 1, sign="+"),
    ],
)
def test_bad_selections_are_refused(call):
    with pytest.raises(corr.UsageError):
        call()


def test_a_huge_k_means_all_partners():
    assert len(corr.top_k(X, 10**30)["r"]) == 7 * 6


def test_warnings_point_at_the_caller():
    x = X.copy()
    x[2] = 0.1
    with pytest.warns(corr.DataWarning, match="constant") as caught:
        r = corr.correlate(x)
    assert [warning.filename for warning in caught] == [__file__]
    assert np.isnan(r[2]).all()


def test_pairs_without_a_criterion_blames_no_keyword():
    with pytest.raises(corr.UsageError, match="edges need a criterion; add top_k"):
        corr.pairs(X)
