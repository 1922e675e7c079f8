"""nibabel's images, as inputs and as masks."""

import nibabel as nib
import numpy as np
import pytest

import corr
from samples import assert_close, grouped

X = grouped(24, 30)
R = np.corrcoef(X)
AFFINE = np.diag([2.0, 3, 4, 1])
IMAGE = nib.Nifti1Image(X.reshape(2, 3, 4, 30, order="F"), AFFINE)
INSIDE = np.arange(24) % 5 < 2
MASK = INSIDE.reshape(2, 3, 4, order="F")


def test_an_image_in_memory_or_in_its_file(tmp_path):
    assert_close(corr.correlate(IMAGE, precision="f64"), R)
    assert corr.read(IMAGE).variables[:3] == ["0_0_0", "1_0_0", "0_1_0"]
    nib.save(nib.Nifti1Image(IMAGE.dataobj, AFFINE), tmp_path / "bold.nii.gz")
    loaded = nib.load(tmp_path / "bold.nii.gz")
    assert_close(corr.correlate(loaded), R, "f32")
    loaded.get_fdata()[0, 0, 0] *= -1
    assert_close(corr.correlate(loaded)[0, 1:], -R[0, 1:], "f32")


@pytest.mark.parametrize("mask", [MASK, MASK.tolist(), INSIDE, nib.Nifti1Image(MASK.astype(np.uint8), AFFINE)])
def test_masks(mask):
    assert_close(corr.correlate(IMAGE, mask=mask), R[np.ix_(INSIDE, INSIDE)], "f32")


def test_a_mask_on_another_grid_is_refused():
    with pytest.raises(corr.InputError, match="4 x 3 x 2"):
        corr.correlate(IMAGE, mask=MASK.T)


def test_maps_keep_the_geometry(tmp_path):
    corr.summary(IMAGE, "mean", out=tmp_path / "mean.nii")
    written = nib.load(tmp_path / "mean.nii")
    assert_close(written.affine, AFFINE)
    assert_close(written.get_fdata().ravel("F"), (R.sum(axis=1) - 1) / 23, "f32")


def test_cifti(tmp_path):
    cortex = nib.cifti2.BrainModelAxis.from_mask(np.ones(24), "cortex_left")
    image = nib.Cifti2Image(X.T, (nib.cifti2.SeriesAxis(0, 1, 30), cortex))
    assert corr.correlate(image, output="frame").index[17] == "CORTEX_LEFT_17"
    corr.correlate(image, out=tmp_path / "r.dconn.nii")
    written = nib.load(tmp_path / "r.dconn.nii")
    assert written.header.get_axis(0) == cortex
    assert_close(written.get_fdata(), R, "f32")
