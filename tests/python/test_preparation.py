"""The keywords that prepare, with lists, arrays and frames in place of files."""

import numpy as np
import pandas as pd
import pytest

import corr

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(RANDOM.normal(size=(50, 4)), [f"s{index}" for index in range(50)], list("abcd"))
BATCH = pd.DataFrame({"batch": RANDOM.choice(["one", "two", "three"], 50)}, FRAME.index)


def test_weights_are_a_list_an_array_or_a_series_that_is_matched_by_name():
    weights = pd.Series(RANDOM.random(50), FRAME.index)
    for given in weights.tolist(), weights.to_numpy(), weights[::-1]:
        np.testing.assert_allclose(
            corr.correlate(FRAME, method="covariance", weights=given), np.cov(FRAME.T, aweights=weights), atol=1e-12
        )


def test_a_frame_of_words_is_regressed_out_and_the_input_stays_as_it_was():
    before = FRAME.copy()
    r = corr.correlate(FRAME, regress=BATCH[::-1], variables=["a", "c", "d"], query=["c"])
    within = FRAME - FRAME.groupby(BATCH["batch"]).transform("mean")
    np.testing.assert_allclose(r, within.corr().loc[["c"], ["a", "c", "d"]], atol=1e-12)
    pd.testing.assert_frame_equal(FRAME, before)


def test_a_half_life_is_that_of_pandas_and_has_no_p_values():
    np.testing.assert_allclose(corr.correlate(FRAME, half_life=9), FRAME.ewm(halflife=9).corr().loc["s49"], atol=1e-12)
    with pytest.raises(ValueError, match="half_life"):
        corr.test(FRAME, half_life=9)
