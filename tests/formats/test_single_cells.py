"""10x folders, 10x .h5 and .h5ad, as Cell Ranger and anndata write them."""

import gzip
import io
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose

SYMBOLS = ["A", "B", "A", "CD3", "A-1", "A", "Zé"]
TYPES = ["Gene Expression"] * 3 + ["Antibody Capture"] + ["Gene Expression"] * 3
UNIQUE = list(anndata.utils.make_index_unique(pd.Index(SYMBOLS)))
IS_GENE = np.array(TYPES) == "Gene Expression"
BARCODES = [f"ACGT{cell}-1" for cell in range(30)]
COUNTS = np.random.default_rng(0).poisson(0.9, (len(SYMBOLS), len(BARCODES)))


def tenx_folder(version=3, prefix=""):
    matrix = io.BytesIO()
    scipy.io.mmwrite(matrix, scipy.sparse.csc_array(COUNTS))
    features = [[f"ENSG{row}", SYMBOLS[row], TYPES[row]][:version] for row in range(len(SYMBOLS))]
    files = {
        "matrix.mtx": matrix.getvalue(),
        "features.tsv" if version == 3 else "genes.tsv": "".join("\t".join(line) + "\n" for line in features).encode(),
        "barcodes.tsv": "\n".join(BARCODES).encode(),
    }
    Path("counts").mkdir()
    for name, data in files.items():
        path = Path("counts", prefix + name + (".gz" if version == 3 else ""))
        path.write_bytes(gzip.compress(data) if version == 3 else data)
    return "counts"


def tenx_h5(version=3):
    """Cell Ranger has strings of a fixed length, shuffled chunks, and each cell's genes backwards."""
    backwards = scipy.sparse.csc_array(COUNTS[::-1])
    arrays = {
        "data": backwards.data.astype("i4"),
        "indices": len(COUNTS) - 1 - backwards.indices.astype("i8"),
        "indptr": backwards.indptr.astype("i8"),
        "shape": np.array(COUNTS.shape, "i4"),
        "barcodes": np.array(BARCODES, "S"),
        "features/name" if version == 3 else "gene_names": np.char.encode(SYMBOLS),
        **({"features/feature_type": np.array(TYPES, "S")} if version == 3 else {}),
    }
    with h5py.File("counts.h5", "w") as file:
        group = file.create_group("matrix" if version == 3 else "GRCh38")
        for name, array in arrays.items():
            group.create_dataset(name, data=array, chunks=(16,), maxshape=(None,), compression="gzip", shuffle=True)
    return "counts.h5"


def h5ad(form=scipy.sparse.csr_matrix, dtype="f4", compression=None, x=COUNTS, **parts):
    frames = {"obs": pd.DataFrame(index=BARCODES), "var": pd.DataFrame(index=pd.Index(UNIQUE, name="symbol"))}
    anndata.AnnData(form(x.T.astype(dtype)), **frames, **parts).write_h5ad("counts.h5ad", compression=compression)
    return "counts.h5ad"


def replace(path, name, change):
    with h5py.File(path, "r+") as file:
        old = file[name][:]
        del file[name]
        file[name] = change(old)
    return path


@pytest.mark.parametrize("write", [tenx_folder, tenx_h5])
@pytest.mark.parametrize("version", [2, 3])
def test_10x_gives_the_genes_by_unique_symbol(correlate, write, version):
    kept = IS_GENE | (version == 2)
    path = write(version)
    got, names = correlate(path)
    assert names == list(np.array(UNIQUE)[kept])
    assert_allclose(got, np.corrcoef(COUNTS[kept]), atol=1e-12)
    got, names = correlate(path, "--by", "cells", "--method", "covariance")
    assert names == BARCODES
    assert_allclose(got, np.cov(COUNTS[kept].T), atol=1e-12)


def test_a_folder_from_geo_has_a_prefix(correlate):
    assert_allclose(correlate(tenx_folder(prefix="GSM1_") + "/")[0], np.corrcoef(COUNTS[IS_GENE]), atol=1e-12)


@pytest.mark.parametrize("form", [scipy.sparse.csr_matrix, scipy.sparse.csc_matrix, np.asarray])
@pytest.mark.parametrize(("dtype", "compression"), [("f4", None), ("f8", "gzip"), ("i8", "lzf"), ("u1", "gzip")])
def test_h5ad_is_dense_csr_or_csc(correlate, form, dtype, compression):
    got, names = correlate(h5ad(form, dtype, compression))
    assert names == UNIQUE
    assert_allclose(got, np.corrcoef(COUNTS), atol=1e-12)
    got, names = correlate("counts.h5ad", "--by", "cells", "--method", "covariance")
    assert names == BARCODES
    assert_allclose(got, np.cov(COUNTS.T), atol=1e-12)


@pytest.mark.parametrize("compression", [None, "lzf"])
def test_arrays_of_many_chunks_of_which_the_last_is_not_full(correlate, compression):
    with h5py.File(h5ad(), "r+") as file:
        for name in "X/data", "X/indices":
            values = file.pop(name)[:]
            assert len(values) % 16 != 0
            file.create_dataset(name, data=values, chunks=(16,), compression=compression)
    assert_allclose(correlate("counts.h5ad")[0], np.corrcoef(COUNTS), atol=1e-12)


def test_integers_that_float32_cannot_hold_keep_their_value(correlate):
    assert_allclose(correlate(h5ad(dtype="i4", x=COUNTS + 2**30))[0], np.corrcoef(COUNTS), atol=1e-12)


def test_a_layer_takes_the_place_of_x(correlate, refused):
    path = h5ad(layers={"squares": scipy.sparse.csc_matrix(COUNTS.T**2)})
    assert_allclose(correlate(path, "--layer", "squares")[0], np.corrcoef(COUNTS**2), atol=1e-12)
    got, _ = correlate(path, "--with", path, "--with-layer", "squares")
    assert_allclose(got, np.corrcoef(COUNTS, COUNTS**2)[:7, 7:], atol=1e-12)
    assert "--layer takes squares" in refused(path, "--layer", "counts")


@pytest.mark.parametrize("index", [pd.Categorical(UNIQUE), pd.array(UNIQUE, "string"), np.char.encode(UNIQUE)])
def test_an_index_may_be_categorical_nullable_or_of_fixed_length(correlate, index):
    with h5py.File(h5ad(), "r+") as file, anndata.settings.override(allow_write_nullable_strings=True):
        del file["var/symbol"]
        if isinstance(index, np.ndarray):
            file["var/symbol"] = index
        else:
            anndata.io.write_elem(file["var"], "symbol", index)
    assert correlate("counts.h5ad")[1] == UNIQUE


@pytest.mark.parametrize("write", [tenx_folder, tenx_h5, h5ad, lambda: h5ad(np.asarray)])
def test_it_is_cells_that_are_normalized_either_way(correlate, write):
    path = write()
    x = COUNTS if path.endswith("h5ad") else COUNTS[IS_GENE]
    logs = np.log2(1 + x * np.median(x.sum(0)) / x.sum(0))
    flags = ["--normalize", "median", "--transform", "log2p1", "--method", "covariance"]
    assert_allclose(correlate(path, *flags, "--by", "cells")[0], np.cov(logs.T), atol=1e-12)
    least = np.sort((x > 0).sum(1))[3]
    assert_allclose(correlate(path, *flags, "--min-nonzero", least)[0], np.cov(logs[(x > 0).sum(1) >= least]))


def test_cells_are_matched_by_barcode(correlate):
    pd.DataFrame({"score": COUNTS[0]}, pd.Index(BARCODES, name="cell"))[:4:-1].to_csv("score.csv")
    got, _ = correlate(h5ad(), "--with", "score.csv")
    assert_allclose(got[:, 0], np.corrcoef(COUNTS[:, 5:])[0], atol=1e-12)


@pytest.mark.parametrize("name", ["barcodes.tsv", "genes.tsv", "matrix.mtx"])
def test_a_folder_whose_files_disagree_is_refused(refused, name):
    path = Path(tenx_folder(2), name)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert f"counts/{name}: " in refused("counts")
    path.unlink()
    assert name in refused("counts")


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("X/indices", lambda old: old + 1, "outside"),
        ("X/indices", lambda old: old - 1, "outside"),
        ("X/indices", lambda old: old.astype("i8") + 2**32, "no index"),
        ("X/indices", lambda old: old[1:], "indices"),
        ("X/indptr", lambda old: old[::-1], "indptr"),
        ("X/indptr", lambda old: old[1:], "indptr"),
        ("X/indptr", lambda old: old // 2, "indptr"),
        ("X/data", lambda old: old.astype("c8"), "X/data"),
        ("var/symbol", lambda old: old[1:], "6 genes"),
    ],
)
def test_an_h5ad_that_contradicts_itself_is_refused(refused, name, change, cause):
    said = refused(replace(h5ad(), name, change))
    assert "counts.h5ad: " in said
    assert cause in said


@pytest.mark.parametrize(
    ("name", "change"), [("indices", lambda old: old + 1), ("shape", np.flip), ("barcodes", lambda old: old[1:])]
)
def test_a_10x_h5_that_contradicts_itself_is_refused(refused, name, change):
    assert "counts.h5: " in refused(replace(tenx_h5(), f"matrix/{name}", change))


def test_a_dataset_that_claims_terabytes_is_refused(refused):
    with h5py.File(h5ad(), "r+") as file:
        del file["X/data"]
        file.create_dataset("X/data", (10**12,), "f4", chunks=(1024,))
    assert "X/data claims" in refused("counts.h5ad")


def test_a_file_that_is_cut_or_has_a_damaged_chunk_is_refused(refused):
    path = Path(h5ad(compression="gzip"))
    whole = path.read_bytes()
    with h5py.File(path) as file:
        middle = file["X/data"].id.get_chunk_info(0).byte_offset + 20
    for data in b"", whole[:100], whole[:-1], whole[:middle] + bytes(8) + whole[middle + 8 :]:
        path.write_bytes(data)
        assert "counts.h5ad: " in refused(path)


def test_the_wrong_kind_of_file_is_named(refused):
    assert "--format h5ad" in refused(Path(h5ad()).rename("cells.h5"))
    assert "--format 10x-h5" in refused(Path(tenx_h5()).rename("cells.h5ad"))
    assert "genes or cells" in refused(tenx_folder(), "--by", "rows", status=2)
    assert "--layer" in refused("counts", "--layer", "x", status=2)
