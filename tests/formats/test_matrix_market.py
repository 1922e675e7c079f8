"""Matrix Market in and out, against SciPy."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(0)
SQUARE = RANDOM.integers(1, 9, (9, 9)) * (RANDOM.random((9, 9)) < 0.5)
SHAPED = {"general": SQUARE[:6], "symmetric": SQUARE + SQUARE.T, "skew-symmetric": SQUARE - SQUARE.T}
BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize("symmetry", SHAPED)
@pytest.mark.parametrize(
    ("form", "field"),
    [
        *[(scipy.sparse.coo_array, field) for field in ("real", "integer", "pattern")],
        *[(np.asarray, field) for field in ("real", "integer")],
    ],
)
def test_every_real_form_is_read_as_by_scipy(correlate, form, field, symmetry):
    scipy.io.mmwrite(
        "x.mtx", form(SHAPED[symmetry] * (0.1 if field == "real" else 1)), "note", field, symmetry=symmetry
    )
    x = scipy.sparse.coo_array(scipy.io.mmread("x.mtx")).toarray()
    assert_allclose(correlate("x.mtx", "--method", "covariance")[0], np.cov(x), atol=1e-11)


@pytest.mark.parametrize("order", ["rows", "columns", "none"])
def test_many_entries_in_any_order_with_repeats_that_add_up(correlate, order):
    rows, columns = RANDOM.integers(40, size=30_000), RANDOM.integers(900, size=30_000)
    values = RANDOM.integers(1, 9, 30_000).astype(float)
    # Only the last value needs float64.
    values[-1] = 0.1
    by = np.argsort({"rows": rows, "columns": columns, "none": 0 * rows}[order], kind="stable")
    lines = "".join(f"{i + 1} {j + 1} {x}\n" for i, j, x in zip(rows[by], columns[by], values[by], strict=True))
    Path("x.mtx.gz").write_bytes(gzip.compress(f"{BANNER}40 900 30000\n{lines}".encode(), 1))
    x = scipy.sparse.coo_array((values, (rows, columns))).toarray()
    assert_allclose(correlate("x.mtx.gz", "--threads", 3)[0], np.corrcoef(x), atol=1e-12)
    assert_allclose(correlate("x.mtx.gz", "--by", "columns")[0], np.corrcoef(x.T), atol=1e-12)


def test_other_programs_spellings(correlate):
    text = "%%matrixmarket MATRIX Coordinate Real General\n%\n\n 2 4 6\n"
    text += "1\t1  +1.5D+00\n\n1 2 .5\n1 4 NaN\n 2 1 2. \n% late\n2 3 -1e1\n2 4 7"
    Path("x.mtx").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert_allclose(correlate("x.mtx")[0], np.corrcoef([[1.5, 0.5, 0], [2, 0, -10]]), atol=1e-12)


@pytest.mark.parametrize("method", ["spearman", "kendall", "bicor", "cosine"])
def test_every_method_sees_zeros_where_there_is_no_entry(correlate, method):
    scipy.io.mmwrite("x.mtx", scipy.sparse.coo_array(SQUARE))
    np.save("x.npy", SQUARE)
    assert_allclose(correlate("x.mtx", "--method", method)[0], correlate("x.npy", "--method", method)[0], atol=1e-12)


def test_it_stays_sparse_through_normalizing_and_filters(command):
    """Dense, the matrix would take 800 MB, and what the filters leave 400."""
    x = scipy.sparse.random_array((2000, 100_000), density=2e-4, rng=1, format="csc")
    x.data = np.ceil(9 * x.data)
    scipy.io.mmwrite("x.mtx", x)
    flags = ["--normalize", 100, "--transform", "log2p1", "--min-nonzero", 20, "--observations", "^0-9"]
    flags += ["--host-memory", "32M", "--device", "cpu", "--labels-out", "kept.txt", "--report", "report.json"]
    command("-i", "x.mtx", *flags, "--top-variance", 30, "-o", "r.npy")
    x = x[:, 10:].multiply(100 / np.maximum(x[:, 10:].sum(0), 1)).tocsr()
    kept = np.loadtxt("kept.txt", int)
    assert len(kept) == 30
    assert_allclose(np.load("r.npy"), np.corrcoef(np.log2(1 + x[kept].toarray())), atol=5e-5)
    assert json.loads(Path("report.json").read_text())["peak_host_bytes"] <= 32 << 20


@pytest.mark.parametrize("out", ["r.mtx", "r.mtx.gz"])
def test_edges_are_a_sparse_matrix(command, out):
    x = RANDOM.normal(size=(12, 20))
    np.save("x.npy", x)
    np.save("y.npy", x[:3])
    r = np.corrcoef(x)
    others = np.abs(r - np.eye(12))
    for flags, symmetry, expected in [
        (["--threshold", 0.2], "symmetric", r * (others >= 0.2)),
        (["--threshold", 0.9999], "symmetric", r * 0),
        (["--top-k", 2], "general", r * (others >= np.sort(others)[:, [-2]])),
        (["--threshold", 0.2, "--with", "y.npy"], "general", (r * (np.abs(r) >= 0.2))[:, :3]),
    ]:
        command("-i", "x.npy", "-o", out, *flags)
        assert scipy.io.mminfo(out)[3:] == ("coordinate", "real", symmetry)
        assert_allclose(scipy.io.mmread(out).toarray(), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("1 2 3\n", "line 1: "),
        ("x" + 40 * "é", "é...'"),
        (BANNER.replace("real", "complex") + "1 1 1\n1 1 1 0\n", "complex"),
        (BANNER, "ends before"),
        (BANNER + "2 3\n", "line 2: "),
        (BANNER + "2 3 2\n1 1 5\n3 1 7\n", "line 4: row 3, column 1 is outside"),
        (BANNER + "2 3 1\n1 0 5\n", "count from 1"),
        (BANNER + "2 3 2\n1 1 5\n2 1", "line 4: "),
        (BANNER + "2 3 1\n1 1 5 6\n", "line 3: "),
        (BANNER + "2 3 1\n1 1 five\n", "line 3: "),
        (BANNER + "2 3 3\n1 1 5\n", "only 1 follow"),
        (BANNER + "2 3 1\n1 1 5\n2 2 5\n", "more follow"),
        (BANNER + "2 3 1000000000000\n1 1 5\n", "cannot hold"),
        (BANNER + "2000000000 2000000000 1\n1 1 5\n", "the limit"),
        (BANNER + "2 3 1\n1 1 " + "5" * 300_000, "line 3: "),
        (BANNER.replace("general", "symmetric") + "2 3 1\n1 1 5\n", "cannot be 2 x 3"),
        (BANNER.replace("coordinate", "array") + "1000000 1000000\n1\n", "cannot hold"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_damaged_file_is_refused(refused, text, cause):
    Path("x.mtx").write_text(text)
    said = refused("x.mtx")
    assert "x.mtx: " in said
    assert cause in said


def test_a_file_past_the_budget_is_refused_with_one_that_reads_it(refused):
    scipy.io.mmwrite("x.mtx", scipy.sparse.random_array((100, 2000), density=0.5, rng=1))
    assert "--host-memory" in refused("x.mtx", "--host-memory", "1M")


def test_it_holds_only_edges_with_one_value(refused):
    np.save("x.npy", SQUARE)
    assert "cannot hold a matrix" in refused("x.npy", out="r.mtx", status=2)
    assert "--fields" in refused("x.npy", "--top-k", 1, "--fields", "row,col,r,p", out="r.mtx", status=2)
