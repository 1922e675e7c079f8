"""Stacks, rolling windows and means."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import corr
from samples import assert_close, grouped

pytestmark = pytest.mark.filterwarnings("ignore::corr.DataWarning")

STACK = np.stack([grouped(4, 20, seed) for seed in range(3)])
R = np.array([np.corrcoef(member) for member in STACK])
DAYS = pd.date_range("2024-01-01", periods=20, name="day")
FRAME = pd.DataFrame(STACK[0].T, DAYS, pd.Index(list("dcba"), name="stock"))
PAIRS = (slice(None), *np.triu_indices(4, 1))


def assert_equal_frames(actual, expected):
    pd.testing.assert_frame_equal(actual, expected, rtol=0, atol=1e-10, check_freq=False)


def test_a_stack_or_a_list_gives_a_matrix_for_each():
    assert_close(corr.correlate(STACK), R)
    assert_close(corr.correlate(STACK.swapaxes(1, 2), by="columns"), R)
    assert_close(corr.correlate(STACK, upper=True), R[PAIRS])
    assert_close(corr.correlate(STACK[:, :1], STACK[:, 1:]), R[:, :1, 1:])
    assert_close(corr.correlate([STACK[0], STACK[1, :, :9]]), [R[0], np.corrcoef(STACK[1, :, :9])])
    assert_close(corr.correlate([STACK[0]]), R[:1])
    assert_close(corr.correlate(STACK[:1]), R[:1])
    assert_close(corr.test(STACK).p[2], corr.test(STACK[2]).p)


def test_a_masked_stack_of_integers():
    masked = np.ma.masked_greater(np.round(10 * STACK).astype(np.int16), 25)
    r = corr.correlate(masked, transform="diff")
    assert r.dtype == np.float32
    assert_close(r[1], corr.correlate(masked[1], transform="diff"), "f32")


def test_out():
    out = np.zeros((3, 4, 8))[:, :, ::2]
    assert corr.correlate(STACK, out=out) is out
    assert_close(out, R)
    with pytest.raises(corr.UsageError, match="one below the other"):
        corr.correlate(STACK, out=np.zeros((3, 4, 4), order="F"))


def test_rolling_gives_an_array():
    r = corr.rolling(FRAME, 8, step=5)
    assert type(r) is np.ndarray
    assert_close(r, [np.corrcoef(STACK[0, :, start : start + 8]) for start in (0, 5, 10)])


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.reset_index(drop=True),
        FRAME.mask(FRAME > 3),
        FRAME.set_axis(pd.MultiIndex.from_product([["x", "y"], [1, 2]]), axis=1),
    ],
)
def test_rolling_has_the_layout_of_pandas(frame):
    assert_equal_frames(corr.rolling(frame, 6, output="frame"), frame.rolling(6).corr())
    assert_equal_frames(corr.rolling(frame, 6, transform="diff", output="frame"), frame.diff().rolling(6).corr())


def test_windows_are_called_by_their_last_observation():
    assert_equal_frames(corr.rolling(FRAME, 6, 4, output="frame"), FRAME.rolling(6).corr().loc[DAYS[5::4]])
    changes = FRAME.diff().rolling(6).corr()
    assert_equal_frames(corr.rolling(FRAME[::-1], 6, transform="diff", output="frame"), changes)
    assert_equal_frames(corr.rolling(FRAME, 6, 4, transform="diff", output="frame"), changes.loc[DAYS[6::4]])
    gaps = FRAME.mask(FRAME > 3)
    for frame in gaps, gaps.reset_index(drop=True):
        r = corr.rolling(frame, 6, missing="complete", output="frame")
        assert_equal_frames(r, frame.dropna().rolling(6).corr())
    upper = corr.rolling(FRAME, 6, upper=True, output="frame")
    assert_close(upper["d", "b"], FRAME["d"].rolling(6).corr(FRAME["b"]))


def test_rolling_with_a_second_input():
    x, y = FRAME.iloc[:, :3], FRAME.iloc[:, 2:]
    assert_equal_frames(corr.rolling(x, 6, y=y, output="frame"), x.rolling(6).corr(y, pairwise=True))
    assert_equal_frames(corr.rolling(x, 6, y=y["a"], output="frame"), x.rolling(6).corr(y["a"]))
    pd.testing.assert_series_equal(corr.rolling(x["d"], 6, y=y["a"], output="frame"), x["d"].rolling(6).corr(y["a"]))


@pytest.mark.parametrize("upper", [False, True])
def test_windows_in_polars_and_xarray(upper):
    last = FRAME[-6:].corr()
    table = corr.rolling(pl.from_pandas(FRAME.reset_index()), 6, index="day", upper=upper, output="frame")
    assert (table.columns[0], table["day"][-1]) == ("day", DAYS[-1])
    assert table.row(-1)[-1 if upper else -2] == pytest.approx(last.loc["b", "a"])
    array = corr.rolling(xr.DataArray(FRAME), 6, dim="day", upper=upper, output="frame").sel(day=DAYS[-1])
    assert_close(array, last.to_numpy()[PAIRS[1:]] if upper else last)


def test_members_are_labelled_by_path_or_coordinate(tmp_path):
    paths = [tmp_path / f"{subject}.npy" for subject in "abc"]
    for path, member in zip(paths, STACK, strict=True):
        np.save(path, member)
    assert_close(corr.correlate(paths, output="frame").loc[str(paths[1])], R[1])
    subjects = xr.DataArray(STACK, {"subject": list("abc")}, ("subject", "region", "time"))
    assert_close(corr.correlate(subjects, output="frame").sel(subject="c"), R[2])


def test_mean():
    off_diagonal = 1 - np.eye(4)
    through_z = np.tanh(np.arctanh(R * off_diagonal).mean(axis=0)) + np.eye(4)
    for inputs in STACK, list(STACK), iter(STACK):
        assert_close(corr.mean(inputs), through_z)
    assert_close(corr.mean([STACK[0]], "r"), R[0])
    frames = [pd.DataFrame(member.T, columns=FRAME.columns) for member in STACK]
    assert_equal_frames(corr.mean(frames, "r", output="frame"), pd.DataFrame(R.mean(0), FRAME.columns, FRAME.columns))
    edges = corr.mean(STACK, "r", threshold=0)
    assert list(edges) == ["row", "col", "r"]
    assert_close(edges["r"], R[PAIRS].mean(axis=0))
    with pytest.raises(corr.InputError, match="input 1 has the variable 'a'"):
        corr.mean([FRAME, FRAME.iloc[:, ::-1]])
