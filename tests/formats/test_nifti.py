"""NIfTI images in and maps out, against nibabel."""

import gzip
import struct
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(0)
VALUES = RANDOM.integers(0, 100, (5, 4, 3, 12))
MASK = RANDOM.random(VALUES.shape[:3]) < 0.5
AFFINE = np.array([[0, -2, 0, 30], [2.5, 0, 0, -40], [0, 0, -3, 7], [0, 0, 0, 1]])
# Places in a NIfTI-1 header.
DIM, DATATYPE, VOX_OFFSET, SCL_SLOPE, MAGIC = 40, 70, 108, 112, 344


def save(path, values=VALUES, dtype="<i2", kind=nib.Nifti1Image, affine=AFFINE):
    header = kind.header_class(endianness=">" if ">" in dtype else "<")
    nib.save(kind(values.astype(dtype), affine, header, dtype=dtype), path)
    return path


def patch(path, offset, layout, *values):
    data = bytearray(Path(path).read_bytes())
    struct.pack_into(layout, data, offset, *values)
    Path(path).write_bytes(data)


def series(values=VALUES, mask=MASK):
    """With i fastest."""
    return values.transpose(2, 1, 0, 3)[mask.T].astype(float)


def names(mask=MASK):
    return [f"{i}_{j}_{k}" for k, j, i in np.argwhere(mask.T)]


def maps_in(path, mask=MASK):
    """Maps x voxels of the mask."""
    image = nib.load(path)
    assert image.get_data_dtype() == np.float32
    assert_allclose(image.affine, AFFINE, atol=1e-5)
    volumes = image.get_fdata().reshape(*mask.shape, -1)
    assert not volumes[~mask].any()
    return series(volumes, mask).T


@pytest.mark.parametrize("code", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_every_real_type_in_either_order_version_and_packing(correlate, code):
    values = VALUES * 2 if code[0] == "u" else VALUES - 50
    for order, kind, path in [
        ("<", nib.Nifti1Image, "x.nii"),
        (">", nib.Nifti1Image, "x.nii.gz"),
        (">", nib.Nifti2Image, "x.nii"),
        ("<", nib.Nifti2Image, "x.nii.gz"),
    ]:
        got, _ = correlate(save(path, values, order + code, kind), "--method", "covariance")
        assert_allclose(got, np.cov(series(values, np.ones_like(MASK))), rtol=1e-10, atol=1e-9)


@pytest.mark.parametrize(("slope", "intercept"), [(0.5, -20), (0, 7), (np.nan, np.nan)])
def test_values_are_scaled_as_by_nibabel(correlate, slope, intercept):
    patch(save("x.nii"), SCL_SLOPE, "<ff", slope, intercept)
    x = series(nib.load("x.nii").get_fdata())
    unit = x / np.linalg.norm(x, axis=1, keepdims=True)
    got, _ = correlate("x.nii", "--mask", save("m.nii", MASK, "u1"), "--method", "cosine")
    assert_allclose(got, unit @ unit.T, atol=1e-12)


@pytest.mark.parametrize("path", ["x.nii", "x.nii.gz"])
def test_without_a_mask_constant_voxels_are_left_out(correlate, path):
    values = np.where(MASK[..., None], VALUES, 3.0)
    values[tuple(np.argwhere(~MASK)[0])] = np.nan
    got, labels = correlate(save(path, values, "f4"))
    assert labels == names()
    assert_allclose(got, np.corrcoef(series()), atol=1e-12)


@pytest.mark.parametrize("path", ["x.nii", "x.nii.gz"])
def test_an_image_larger_than_the_budget_is_read_in_parts(correlate, path):
    mask = RANDOM.random((40, 40, 30)) < 0.002
    values = RANDOM.normal(size=(*mask.shape, 30)).astype("f4") * mask[..., None]
    for flags in [], ["--mask", save("m.nii.gz", mask, "u1")]:
        got, labels = correlate(save(path, values, "f4"), "--host-memory", "3M", "--threads", 2, *flags)
        assert labels == names(mask)
        assert_allclose(got, np.corrcoef(series(values, mask)), atol=1e-12)


def test_an_image_of_nearly_all_zeros_may_shrink_as_far_as_gzip_can(correlate):
    header = nib.Nifti1Header()
    header.set_data_shape((256, 256, 256, 5))
    header.set_data_dtype("f4")
    zeros = gzip.compress(bytes(4 * 256**2))
    starts = RANDOM.normal(size=(5, 2)).astype("f4")
    volumes = [gzip.compress(start.tobytes().ljust(4 * 256**2, b"\0")) + 255 * zeros for start in starts]
    Path("x.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(4)) + b"".join(volumes))
    header.set_data_shape((256, 256, 256))
    header.set_data_dtype("u1")
    Path("m.nii").write_bytes(header.binaryblock + bytes(4) + b"\1\1".ljust(256**3, b"\0"))
    assert_allclose(correlate("x.nii.gz", "--mask", "m.nii")[0], np.corrcoef(starts.T), atol=1e-12)


def test_a_mask_is_inside_where_it_is_neither_0_nor_nan(correlate):
    mask = np.where(MASK, RANDOM.choice([-1, 0.25], MASK.shape), RANDOM.choice([0, np.nan], MASK.shape))
    assert correlate(save("x.nii"), "--mask", save("m.nii", mask[..., None], ">f4"))[1] == names()


def test_extensions_and_a_fifth_dimension_as_from_afni(correlate):
    image = nib.Nifti1Image(VALUES[:, :, :, None].astype("i2"), AFFINE)
    image.header.extensions.append(nib.nifti1.Nifti1Extension("afni", b"<AFNI_attributes/>"))
    nib.save(image, "x.nii")
    assert_allclose(correlate("x.nii", "--mask", save("m.nii", MASK))[0], np.corrcoef(series()), atol=1e-12)


@pytest.mark.parametrize(("out", "kind"), [("maps.nii", nib.Nifti2Image), ("maps.nii.gz", nib.Nifti1Image)])
def test_a_map_for_each_seed(command, out, kind):
    seeds = RANDOM.normal(size=(2, 12))
    np.save("seeds.npy", seeds)
    save("x.nii", dtype=">i2", kind=kind)
    expected = np.corrcoef(seeds, series())[:2, 2:]
    for first, second in ("x.nii", "seeds.npy"), ("seeds.npy", "x.nii"):
        command("-i", first, "--with", second, "--mask", save("m.nii", MASK), "-o", out, "--counts", "n.nii")
        assert_allclose(maps_in(out), expected, atol=5e-5)
        assert (maps_in("n.nii") == 12).all()


def test_a_map_for_each_summary_keeps_both_orientations(command):
    image = nib.Nifti1Image(VALUES.astype("f4"), None)
    image.set_qform(AFFINE * [[1], [1], [-1], [1]], "scanner")
    image.set_sform(AFFINE, "mni")
    image.header.set_xyzt_units("mm", "sec")
    nib.save(image, "x.nii")
    flags = ["--summary", "degree,mean", "--threshold", 0.25, "--sign", "positive"]
    command("-i", "x.nii", "--mask", save("m.nii", MASK), *flags, "-o", "maps.nii.gz")
    r = np.corrcoef(series()) - np.eye(MASK.sum())
    assert_allclose(maps_in("maps.nii.gz"), [(r >= 0.25).sum(1), r.sum(1) / (len(r) - 1)], atol=5e-5)
    header = nib.load("maps.nii.gz").header
    assert_allclose(header.get_qform(), image.get_qform(), atol=1e-5)
    assert (header["qform_code"], header["sform_code"], header.get_xyzt_units()) == (1, 4, ("mm", "sec"))


def test_the_grid_travels_through_filters(command):
    kept = MASK & (np.arange(3) != 1)
    first = names(kept)[0]
    flags = ["-i", save("x.nii.gz"), "--mask", save("m.nii", MASK), "--variables", "^*_1", "--detrend", 0]
    r = np.corrcoef(series(mask=kept))
    command(*flags, "--summary", "mean", "-o", "mean.nii")
    assert_allclose(maps_in("mean.nii", kept)[0], (r.sum(1) - 1) / (len(r) - 1), atol=5e-5)
    command(*flags, "--query", f"{first},{names(kept)[3]}", "-o", "query.nii")
    assert_allclose(maps_in("query.nii", kept), r[[0, 3]], atol=5e-5)


@pytest.mark.parametrize(
    ("offset", "layout", "values", "cause"),
    [
        (DIM, "<5h", (4, 32767, 32767, 32767, 1000), "the file has only"),
        (DIM, "<2h", (4, -5), "the length -5"),
        (DIM, "<h", (8,), "8 dimensions"),
        (DIM, "<h", (3,), "only one volume"),
        (DIM, "<6h", (5, 5, 4, 3, 6, 2), "more than four dimensions"),
        (DATATYPE, "<h", (32,), "complex"),
        (VOX_OFFSET, "<f", (np.nan,), "cannot start"),
        (MAGIC, "3s", (b"ni1",), ".hdr"),
        (0, "<i", (12,), "NIfTI header"),
    ],
)
def test_a_damaged_header_is_refused(refused, offset, layout, values, cause):
    patch(save("x.nii"), offset, layout, *values)
    Path("x.nii.gz").write_bytes(gzip.compress(Path("x.nii").read_bytes()))
    for path in "x.nii", "x.nii.gz":
        said = refused(path)
        assert f"{path}: " in said
        assert cause in said


@pytest.mark.parametrize("path", ["x.nii", "x.nii.gz"])
def test_a_file_that_is_cut_anywhere_is_refused(refused, path):
    whole = Path(save(path)).read_bytes()
    for length in 0, 3, 200, 350, len(whole) // 2, len(whole) - 1:
        Path(path).write_bytes(whole[:length])
        assert f"{path}: " in refused(path)


def test_a_wrong_checksum_is_refused(refused):
    patch(save("x.nii.gz"), -8, "<I", 0)
    assert "gzip data is damaged" in refused("x.nii.gz", "--mask", save("m.nii", MASK))


@pytest.mark.parametrize(
    ("mask", "affine", "cause"),
    [
        (MASK.transpose(1, 0, 2), AFFINE, "4 x 5 x 3"),
        (MASK, AFFINE * [-1, 1, 1, 1], "another affine"),
        (VALUES, AFFINE, "one volume"),
        (MASK * 0, AFFINE, "0 everywhere"),
    ],
)
def test_a_mask_that_does_not_fit_is_refused(refused, mask, affine, cause):
    said = refused(save("x.nii"), "--mask", save("m.nii", mask, affine=affine))
    assert "m.nii: " in said
    assert cause in said


def test_an_output_that_does_not_suit_is_refused_with_one_that_does(refused):
    np.save("x.npy", series())
    assert "--summary" in refused(save("x.nii"), out="r.nii", status=2)
    assert "maps as .nii" in refused("x.nii", out="r.dconn.nii", status=2)
    assert "grid" in refused("x.npy", "--summary", "mean", out="r.nii", status=2)
    assert "edges" in refused("x.nii", "--top-k", 1, out="r.nii", status=2)
    assert ".npy" in refused("x.nii", "--window", 5, out="r.nii", status=2)
    assert "m.nii" in refused("x.nii", "--mask", save("m.nii", MASK), "--summary", "mean", out="m.nii", status=2)
