"""xarray's labelled arrays."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import corr
from samples import assert_close, grouped

X = grouped(6, 40)
R = np.corrcoef(X)
SITES = xr.DataArray(X.T, {"time": pd.date_range("2024-01-01", periods=40), "site": list("abcdef")}, ("time", "site"))


def test_without_dim_it_is_an_array():
    r = corr.correlate(SITES.T)
    assert type(r) is np.ndarray
    assert_close(r, R)
    assert_close(corr.correlate(SITES, by="columns"), R)


def test_two_inputs_are_joined_on_dim():
    assert_close(corr.correlate(SITES, SITES[::-1].T, dim="time"), R)
    with pytest.warns(corr.DataWarning, match="30 observations"):
        assert_close(corr.correlate(SITES[5:], SITES[:35, 0], dim="time"), np.corrcoef(X[:, 5:35])[:, :1])


def test_without_dim_coordinates_that_differ_are_told():
    with pytest.warns(corr.DataWarning, match="dim="):
        r = corr.correlate(SITES[:, 0], SITES[::-1, 0])
    assert_close(r[0, 0], np.corrcoef(X[0], X[0, ::-1])[0, 1])


def test_labelled_results():
    r = corr.correlate(SITES, dim="time", output="frame")
    assert r.dims == ("site", "site_2")
    assert_close(r.sel(site="b", site_2="e"), R[1, 4])
    edges = corr.top_k(SITES, 1, dim="time", output="frame")
    assert list(edges["col"].values) == list(corr.top_k(SITES.to_pandas(), 1)["col"])


def test_the_other_dimensions_are_stacked():
    grid = xr.DataArray(X.reshape(2, 3, 40), {"lat": [10, 20]}, ("lat", "lon", "time")).transpose("time", ...)
    r = corr.correlate(grid, dim="time", output="frame")
    assert_close(r, R)
    assert list(r["lat_2"].values) == [10, 10, 10, 20, 20, 20]


def test_a_wrong_dim_is_named():
    with pytest.raises(corr.UsageError, match=r"'day'.*'time', 'site'"):
        corr.correlate(SITES, dim="day")
    with pytest.raises(corr.UsageError, match="xarray"):
        corr.correlate(X, dim="time")
    with pytest.raises(TypeError, match=r"xarray\.Dataset"):
        corr.correlate(SITES.to_dataset("site"))
