"""SciPy's sparse matrices and AnnData."""

import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import corr
from samples import assert_close

COUNTS = np.random.default_rng(0).poisson(0.5, (8, 60))
R = np.corrcoef(COUNTS)
GENES = [f"gene{i}" for i in range(8)]


def cells(matrix):
    obs = pd.DataFrame(index=[f"cell{i}" for i in range(60)])
    return anndata.AnnData(matrix(COUNTS.T * 1.0), obs, pd.DataFrame(index=GENES), layers={"squares": COUNTS.T**2})


@pytest.mark.parametrize("kind", ["csr_matrix", "csc_array", "coo_array", "lil_matrix", "dok_array", "bsr_array"])
def test_every_format(kind):
    matrix = getattr(sparse, kind)(COUNTS * 1.0)
    r = corr.correlate(matrix)
    assert (type(r), r.dtype) == (np.ndarray, np.float64)
    assert_close(r, R)
    assert_close(corr.correlate(matrix.T, COUNTS[2], by="columns"), R[:, 2:3])


@pytest.mark.parametrize("dtype", list("?bHilfg"))
def test_every_type_of_value(dtype):
    matrix = sparse.csr_array(COUNTS.astype(dtype))
    assert_close(corr.correlate(matrix, precision="f64"), np.corrcoef(matrix.toarray().astype(float)))


def test_one_variable_and_many_matrices():
    assert_close(corr.correlate(sparse.coo_array(COUNTS[0] * 1.0), COUNTS), R[:1])
    assert_close(corr.mean([sparse.csr_array(COUNTS * 1.0)] * 2), R)


def test_repeated_entries_add_up_and_the_matrix_stays_as_it_was():
    matrix = sparse.csr_array(([1.0, 2, 3, 4, 5], [2, 0, 2, 1, 3], [0, 3, 5]), (2, 4))
    assert_close(corr.correlate(matrix), np.corrcoef([[2, 0, 4, 0], [0, 4, 0, 5]]))
    assert list(matrix.indices) == [2, 0, 2, 1, 3]


def test_it_is_not_copied():
    matrix = sparse.random(8, 200_000, 0.3, "csr", random_state=0)
    tracemalloc.start()
    corr.correlate(matrix)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < matrix.data.nbytes / 20


@pytest.mark.parametrize(
    ("part", "damage", "words"),
    [
        ("indptr", lambda array: array[:-1], "lengths"),
        ("data", lambda array: array[:-1], "lengths"),
        ("indptr", lambda array: 2 * array, "indptr"),
        ("indices", lambda array: array + 30, "outside"),
    ],
)
def test_a_damaged_matrix_is_refused(part, damage, words):
    matrix = sparse.csr_array(COUNTS)
    setattr(matrix, part, damage(getattr(matrix, part)))
    with pytest.raises(corr.InputError, match=words):
        corr.correlate(matrix)


@pytest.mark.parametrize("matrix", [sparse.csr_matrix, sparse.csc_matrix, np.asarray])
def test_anndata(matrix):
    data = cells(matrix)
    assert type(corr.correlate(data)) is np.ndarray
    pd.testing.assert_frame_equal(corr.correlate(data, output="frame"), pd.DataFrame(R, GENES, GENES))
    assert_close(corr.correlate(data, layer="squares"), np.corrcoef(COUNTS**2), "f32")
    assert_close(corr.correlate(data[:, :3], data[::-1, 3:]), R[:3, 3:])
    assert corr.read(data, by="cells").variables[:1] == ["cell0"]


def test_anndata_beside_other_inputs(tmp_path):
    data, path = cells(sparse.csr_matrix), tmp_path / "cells.h5ad"
    data.write_h5ad(path)
    assert_close(corr.correlate(anndata.read_h5ad(path, backed="r")), R)
    assert_close(corr.correlate(data, path, layer="squares", precision="f64"), np.corrcoef(COUNTS**2))
    assert_close(corr.correlate(data, COUNTS.T, by="columns"), R)
    with pytest.raises(corr.UsageError, match="'genes' or 'cells'"):
        corr.correlate(data, by="rows")
    with pytest.raises(corr.UsageError, match="no layer 'cubes'; it has 'squares'"):
        corr.correlate(data, layer="cubes")
