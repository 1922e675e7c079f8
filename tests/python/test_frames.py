"""pandas objects, in and out."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import corr
from samples import assert_close, grouped

pytestmark = pytest.mark.filterwarnings("ignore::corr.DataWarning")


@pytest.fixture
def frame():
    columns = pd.Index(list("edcba"), name="stock")
    return pd.DataFrame(grouped(5, 30, gaps=0.05).T, pd.date_range("2020-01-01", periods=30), columns)


def assert_equal_frames(actual, expected):
    pd.testing.assert_frame_equal(actual, expected, rtol=0, atol=1e-12)


def test_columns_are_the_variables(frame):
    assert_equal_frames(corr.correlate(frame), frame.corr())
    assert_equal_frames(corr.correlate(frame.T, by="rows"), frame.corr())


@pytest.mark.parametrize("columns", [list("aabbc"), pd.MultiIndex.from_arrays([list("xxxyy"), range(5)])])
def test_any_labels(frame, columns):
    frame.columns = columns
    assert_equal_frames(corr.correlate(frame), frame.corr())
    assert list(corr.top_k(frame, 1)["row"]) == list(columns)
    assert corr.correlate(frame, upper=True).index[3] == (columns[0], columns[4])


def test_nullable_and_mixed_dtypes(frame):
    mixed = pd.DataFrame(
        {
            "integer": (10 * frame["a"]).round().astype("Int16"),
            "real": frame["b"].astype("Float64"),
            "flag": (frame["c"] > 0).astype("boolean").mask(frame["c"].isna()),
            "plain flag": frame["d"] > 0,
            "sparse": frame["e"].astype("Sparse[float]"),
        }
    )
    assert mixed.isna().any().sum() >= 3
    assert_equal_frames(corr.correlate(mixed), mixed.corr())
    assert set(corr.correlate(mixed[["integer", "flag"]]).dtypes) == {np.dtype(np.float32)}


@pytest.mark.parametrize(
    "values", [["text"] * 30, pd.Categorical([1, 2] * 15), pd.date_range("2000-01-01", periods=30), [1j] * 30]
)
def test_a_column_that_is_not_numeric_is_named(frame, values):
    with pytest.raises(corr.InputError, match=r"not real numbers: 'odd one' \("):
        corr.correlate(frame.assign(**{"odd one": values}))


def test_two_frames_align_by_index(frame):
    x, y = frame.iloc[:25, :2], frame.iloc[5:, 2:].sample(frac=1, random_state=0)
    expected = frame.iloc[5:25].corr().iloc[:2, 2:]
    assert_equal_frames(corr.correlate(x, y), expected)
    assert_equal_frames(corr.correlate(x.T, y.T, by="rows"), expected)
    assert_close(corr.correlate(x, y["a"])["a"], x.corrwith(y["a"]))


def test_labels_that_cannot_be_aligned(frame):
    with pytest.raises(corr.InputError, match="share the name of no observation"):
        corr.correlate(frame, frame.reset_index(drop=True))
    repeated = frame.iloc[[0, *range(30)]]
    with pytest.raises(corr.InputError, match="y: several observations are named '2020-01-01'"):
        corr.correlate(frame, repeated)
    assert_equal_frames(corr.correlate(repeated, repeated), repeated.corr())


def test_a_frame_with_an_array(frame):
    y = frame["c"].to_numpy()
    assert_close(corr.correlate(frame, y)[0].loc[list("edcba")], frame.corr()["c"])
    edges = corr.top_k(y, 1, frame)
    assert (list(edges["row"]), list(edges["col"])) == ([0], ["c"])


def test_counts_and_p_values_are_labelled(frame):
    result = corr.test(frame)
    present = frame.notna().astype(np.int32)
    assert_equal_frames(result.n, present.T @ present)
    assert result.p.index.equals(frame.columns)


def test_upper_is_a_series_of_pairs(frame):
    upper, full = corr.correlate(frame, upper=True), frame.corr()
    assert list(upper.index[:5]) == [("e", "d"), ("e", "c"), ("e", "b"), ("e", "a"), ("d", "c")]
    assert_close(upper, [full.loc[pair] for pair in upper.index])
    assert corr.correlate(frame["a"], upper=True).empty


def test_edges_carry_labels(frame):
    edges, full = pd.DataFrame(corr.pairs(frame, threshold=0.0)), frame.corr()
    assert len(edges) == 10
    assert_close(edges["r"], [full.loc[edge.row, edge.col] for edge in edges.itertuples()])


def test_out_backs_the_frame(frame):
    out = np.empty((5, 5))
    assert np.shares_memory(corr.correlate(frame, out=out).to_numpy(), out)


@pytest.mark.parametrize(
    "relabel",
    [
        lambda index: index.as_unit("s"),
        lambda index: pd.Index(index.date),
        lambda index: index.strftime("%Y-%m-%d"),
    ],
)
def test_a_date_is_the_same_label_in_any_form(frame, relabel):
    assert_equal_frames(corr.correlate(frame, frame.set_axis(relabel(frame.index))[::-1]), frame.corr())


def test_equal_labels_of_different_types_are_matched(frame):
    hours = frame.set_axis(pd.date_range("2020-01-01", periods=30, freq="h", tz="UTC"))
    assert_equal_frames(corr.correlate(hours, hours.tz_convert("Asia/Tokyo")[::-1]), frame.corr())
    numbered = frame.reset_index(drop=True)
    assert_equal_frames(corr.correlate(numbered, numbered.set_axis(np.arange(30.0))[::-1]), frame.corr())
    assert_equal_frames(corr.correlate(numbered, numbered[:20]), frame[:20].corr())


def test_dropped_observations_and_repeated_names_are_told(frame):
    with pytest.warns(corr.DataWarning, match="20 observations, of 30 and 20"):
        corr.correlate(frame, frame[:20])
    with pytest.warns(corr.DataWarning, match="duplicate name.*'twin'"):
        corr.top_k(frame.set_axis(["twin", "a", "twin", "b", "c"], axis=1), 1)
    with pytest.warns(corr.DataWarning, match="among the observations.*'2020-01-01'"):
        corr.correlate(frame.iloc[[0, *range(30)]])


def test_returns_are_taken_oldest_first(frame):
    prices = np.exp(frame.fillna(0))
    assert_equal_frames(corr.correlate(prices[::-1], transform="returns"), prices.pct_change().corr())


def test_index_and_numeric_only(frame):
    table = frame.rename_axis("day").reset_index().assign(word="text")
    assert_equal_frames(corr.correlate(table, numeric_only=True), frame.corr())
    assert_equal_frames(corr.correlate(table[::-1], frame, index="day", numeric_only=True), frame.corr())
    with pytest.raises(corr.UsageError, match="index='night'"):
        corr.correlate(frame, index="night")
    with pytest.raises(corr.UsageError, match="numeric_only"):
        corr.correlate(frame.to_numpy(), numeric_only=True)


@pytest.mark.parametrize("by", ["columns", "rows"])
def test_every_kind_of_column_is_read_where_it_lies(by):
    x = np.round(10 * grouped(8, 700))
    dtypes = ["int8", "float16", ">f4", "int64", "Int32", "Float32", "double[pyarrow]", "int16[pyarrow]"]
    mixed = pd.DataFrame({dtype: pd.Series(row).astype(dtype) for dtype, row in zip(dtypes, x, strict=True)})
    mixed.iloc[5, 4:], x[4:, 5] = pd.NA, np.nan
    expected = corr.correlate(x[:, 3:], by="rows" if by == "columns" else "columns")
    assert_close(corr.correlate(mixed[3:], by=by), expected)


@pytest.mark.parametrize("dtypes", [["float32", "int16", "Float64", "bool"], ["float64"] * 4])
def test_separate_columns_are_not_copied(dtypes):
    x = 3 * grouped(4, 200_000)
    separate = pd.DataFrame({i: pd.Series(x[i]).astype(dtype) for i, dtype in enumerate(dtypes)}, copy=False)
    tracemalloc.start()
    r = corr.correlate(separate)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 50
    assert_equal_frames(r, separate.corr())


def test_a_misplaced_reading_keyword_is_told_its_place(frame, tmp_path):
    with pytest.raises(corr.UsageError, match=r"give by to corr\.read"):
        corr.correlate(corr.read(frame), by="rows")
    frame.rename_axis("day").to_csv(tmp_path / "t.csv")
    with pytest.raises(corr.UsageError, match="row_labels"):
        corr.correlate(tmp_path / "t.csv", by="columns", index="day")
    assert_close(
        corr.correlate(tmp_path / "t.csv", by="columns", row_labels="day", precision="f64"), frame.corr().values
    )
