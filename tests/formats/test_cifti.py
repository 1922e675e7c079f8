"""CIFTI-2 in and out, against nibabel."""

import gzip
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nibabel.cifti2 import BrainModelAxis, ParcelsAxis, ScalarAxis, SeriesAxis
from numpy.testing import assert_allclose

LEFT = BrainModelAxis.from_surface([0, 2, 17], 20, "CortexLeft")
RIGHT = BrainModelAxis.from_surface([1, 3], 20, "CortexRight")
THALAMUS = BrainModelAxis.from_mask(np.arange(24).reshape(2, 3, 4) % 11 == 1, "ThalamusLeft", np.diag([2, 2, 2, 1]))
MODELS = LEFT + RIGHT + THALAMUS
PARCELS = ParcelsAxis.from_brain_models([("V1 <&>", LEFT), ("Aé", RIGHT), ("deep", THALAMUS)])
NAMES = [f"CORTEX_{name}" for name in ("LEFT_0", "LEFT_2", "LEFT_17", "RIGHT_1", "RIGHT_3")]
NAMES += [f"THALAMUS_LEFT_{i}_{j}_{k}" for i, j, k in THALAMUS.voxel]
X = np.random.default_rng(0).integers(-99, 99, (len(MODELS), 15))
R = np.corrcoef(X)
TIME = SeriesAxis(0, 0.72, X.shape[1])


def save(path="x.dtseries.nii", brain=MODELS, along=TIME, dtype="<f4", x=X):
    header = nib.Nifti2Header(endianness=dtype[0])
    nib.save(nib.Cifti2Image(x[: len(brain)].T.astype(dtype), (along, brain), header, dtype=dtype), path)
    return path


def opened(path, intent):
    image = nib.load(path)
    assert image.nifti_header["intent_code"] == intent
    return image.get_fdata(), image.header.get_axis(0), image.header.get_axis(1)


@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">i2", "<f8"])
def test_grayordinates_are_the_variables(correlate, dtype):
    Path("x.dtseries.nii.gz").write_bytes(gzip.compress(Path(save(dtype=dtype)).read_bytes()))
    maps = save("x.dscalar.nii", along=ScalarAxis([f"map {i}" for i in range(15)]), dtype=dtype)
    for path in "x.dtseries.nii", "x.dtseries.nii.gz", maps:
        got, names = correlate(path)
        assert names == NAMES
        assert_allclose(got, R, atol=1e-12)


def test_a_dconn_has_the_brain_models_on_both_axes(command):
    command("-i", save(), "-o", "r.dconn.nii", "--counts", "n.dconn.nii", "--validate", "full")
    values, along, down = opened("r.dconn.nii", 3001)
    assert along == MODELS == down
    assert_allclose(values, R, atol=5e-5)
    assert list(nib.load("r.dconn.nii").nifti_header["dim"]) == [6, 1, 1, 1, 1, len(X), len(X), 1]
    assert (opened("n.dconn.nii", 3001)[0] == 15).all()


def test_a_pconn_has_the_parcels(command):
    command("-i", save("x.ptseries.nii", PARCELS), "-o", "r.pconn.nii", "--labels-out", "names.txt")
    values, along, down = opened("r.pconn.nii", 3003)
    assert along == PARCELS == down
    assert_allclose(values, R[:3, :3], atol=5e-5)
    assert Path("names.txt").read_text().splitlines() == list(PARCELS.name)


def test_two_inputs_give_a_rectangle(command):
    command("-i", save(), "--with", save("y.dtseries.nii", RIGHT), "-o", "r.dconn.nii")
    values, along, down = opened("r.dconn.nii", 3001)
    assert (along, down) == (RIGHT, MODELS)
    assert_allclose(values, R[:2], atol=5e-5)


def test_the_mean_of_several_runs_is_a_dconn(command):
    other = X[::-1]
    command("-i", save(), save("y.dtseries.nii", x=other), "--mean", "r", "-o", "r.dconn.nii")
    values, along, _ = opened("r.dconn.nii", 3001)
    assert along == MODELS
    assert_allclose(values, (R + np.corrcoef(other)) / 2, atol=5e-5)


def test_maps_are_named_and_the_names_stay_text(command):
    hostile = ['</MapName><x a="1">&amp;', "]]><!-- é", "bell\x07"]
    pd.DataFrame(X[:3], hostile).to_csv("seeds.csv", header=False)
    command("-i", save(), "--with", "seeds.csv", "--header", "no", "-o", "r.dscalar.nii")
    values, maps, down = opened("r.dscalar.nii", 3006)
    assert list(maps.name[:2]) == hostile[:2]
    assert maps.name[2].startswith("bell")
    assert down == MODELS
    assert_allclose(values, R[:3], atol=5e-5)


def test_summaries_are_maps(command):
    command("-i", save("x.ptseries.nii", PARCELS), "--summary", "rms,mean", "-o", "r.pscalar.nii")
    values, maps, down = opened("r.pscalar.nii", 3008)
    assert (list(maps.name), down) == (["rms", "mean"], PARCELS)
    assert_allclose(values[1], (R[:3, :3].sum(1) - 1) / 2, atol=5e-5)


def test_brain_models_and_parcels_travel_through_filters(command):
    kept = np.array([0, 2, 5, 7])
    flags = ["-i", save(), "--variables", ",".join(NAMES[i] for i in kept)]
    command(*flags, "-o", "r.dconn.nii")
    values, along, down = opened("r.dconn.nii", 3001)
    assert along == MODELS[kept] == down
    assert_allclose(values, R[np.ix_(kept, kept)], atol=5e-5)

    command(*flags, "--query", NAMES[5], "-o", "r.dscalar.nii")
    values, maps, down = opened("r.dscalar.nii", 3006)
    assert (list(maps.name), down) == ([NAMES[5]], MODELS)
    assert_allclose(values[0], R[5] * np.isin(np.arange(len(X)), kept), atol=5e-5)

    command("-i", save("x.ptseries.nii", PARCELS), "--variables", "^A*", "-o", "r.pconn.nii")
    assert list(opened("r.pconn.nii", 3003)[1].name) == ["V1 <&>", "deep"]


def test_confounds_are_regressed_out_on_the_way_to_a_dconn(command):
    confounds = pd.DataFrame(np.random.default_rng(1).normal(size=(15, 4)), columns=["trans_x", "rot_x", "csf", "no"])
    confounds.to_csv("c.tsv", sep="\t", index=False)
    command("-i", save(), "--regress", "c.tsv", "--regress-columns", "trans_*,rot_*,csf", "-o", "r.dconn.nii")
    design = confounds.assign(no=1).to_numpy()
    values, along, _ = opened("r.dconn.nii", 3001)
    assert along == MODELS
    assert_allclose(values, np.corrcoef(X - X @ design @ np.linalg.pinv(design)), atol=5e-5)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"</Matrix>", b"</Matrux>", "damaged"),
        (b'IndexCount="3"', b'IndexCount="4"', "lists 3"),
        (b'IndexOffset="3"', b'IndexOffset="2"', "lists 2 from 3"),
        (b">0 2 17<", b">0 2 20<", "the index '20'"),
        (b'Dimensions="2,3,4"', b'Dimensions="2,3,3"', "the index '3'"),
        (b'Points="15"', b'Points="16"', "the header has 15"),
        (b'Dimension="1"', b'Dimension="2"', "dimension 1"),
        (b'Version="2.0"', b'Version="1.0"', "wb_command"),
    ],
)
def test_xml_that_disagrees_is_refused(refused, old, new, cause):
    path = Path(save())
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))
    said = refused(path)
    assert "x.dtseries.nii: " in said
    assert cause in said


def test_a_file_that_is_cut_anywhere_is_refused(refused):
    whole = Path(save()).read_bytes()
    for length in 539, 548, 700, len(whole) - 1:
        Path("cut.dtseries.nii").write_bytes(whole[:length])
        assert "cut.dtseries.nii: " in refused("cut.dtseries.nii")


def test_an_output_that_does_not_suit_is_refused_with_one_that_does(refused):
    assert ".dconn.nii" in refused(save(), out="r.pconn.nii", status=2)
    assert ".dconn.nii" in refused(save(), out="r.dscalar.nii", status=2)
    assert ".dscalar.nii" in refused(save(), "--summary", "mean", out="r.dconn.nii", status=2)
    assert ".dscalar.nii" in refused(save(), "--summary", "mean", out="r.nii", status=2)
    assert ".dscalar.nii" in refused(save(), "--summary", "mean", out="r.bin", status=2)
    assert ".gz" in refused(save(), out="r.dconn.nii.gz", status=2)
    assert "--upper" in refused(save(), "--upper", out="r.dconn.nii", status=2)
    assert "--mask" in refused(save(), "--mask", save(), status=2)
