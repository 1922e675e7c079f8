"""Polars, Arrow, Parquet and Feather."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

import corr
from samples import assert_close, grouped

pytestmark = pytest.mark.filterwarnings("ignore::corr.DataWarning")

X = grouped(4, 50, gaps=0.05)
NAMES = list("abcd")
DAYS = [datetime.date(2024, 1, 1) + datetime.timedelta(day) for day in range(50)]
PANDAS = pd.DataFrame(X.T, pd.DatetimeIndex(DAYS, name="day"), NAMES)
TABLE = pa.table({"day": DAYS} | {name: pa.array(row, from_pandas=True) for name, row in zip(NAMES, X, strict=True)})
R = PANDAS.corr()


@pytest.fixture(params=["polars", "table", "stream", "parquet", "feather"])
def given(request, tmp_path):
    """Turns a table into one kind of input."""

    def in_file(table, write):
        write(table, path := tmp_path / f"{len(list(tmp_path.iterdir()))}.{request.param}")
        return path

    return {
        "polars": lambda table: pl.from_arrow(table, rechunk=False),
        "table": lambda table: table,
        "stream": lambda table: table.to_reader(7),
        "parquet": lambda table: in_file(table, parquet.write_table),
        "feather": lambda table: in_file(table, feather.write_feather),
    }[request.param]


def test_null_is_missing_and_the_result_is_an_array(given):
    r = corr.correlate(given(TABLE.drop_columns("day")))
    assert type(r) is np.ndarray
    assert_close(r, R)


def test_a_date_is_named_unless_it_is_accounted_for(given):
    with pytest.raises(corr.InputError, match=r"'day' \(.*numeric_only"):
        corr.correlate(given(TABLE))
    assert_close(corr.correlate(given(TABLE), numeric_only=True), R)
    with pytest.raises(corr.UsageError, match=r"'night'.*no such column"):
        corr.correlate(given(TABLE), index="night")


def test_the_index_matches_and_orders(given):
    backwards = TABLE.take(np.arange(50)[::-1])
    assert_close(corr.correlate(given(TABLE), given(backwards[5:]), index="day"), PANDAS[:-5].corr())
    assert_close(corr.correlate(given(backwards), PANDAS, index="day"), R)
    changes = corr.correlate(given(backwards), X[:, ::-1], index="day", transform="diff", with_transform="none")
    assert_close(changes, pd.concat([PANDAS.diff(), PANDAS], axis=1).corr().iloc[:4, 4:])


def test_every_type_in_sliced_chunks(given):
    whole = np.round(10 * grouped(14, 50))
    gaps = np.random.default_rng(0).random(whole.shape) < 0.1
    whole[:4], whole[11] = abs(whole[:4]), whole[11] > 0
    types = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f4", "f4", "f8", "?"]
    columns = [pa.array(row.astype(dtype), mask=mask) for row, dtype, mask in zip(whole, types, gaps, strict=False)]
    cents = [None if gap else decimal.Decimal(int(value)) / 100 for value, gap in zip(whole[12], gaps[12], strict=True)]
    columns += [pa.array(cents, pa.decimal128(20, 2)), pa.nulls(50)]
    chunked = [pa.chunked_array([column[3 : 10 + i], column[10 + i :]]) for i, column in enumerate(columns)]
    expected = np.where(gaps, np.nan, whole)[:, 3:]
    expected[12], expected[13] = expected[12] / 100, np.nan
    table = pa.table(chunked, [f"c{i}" for i in range(14)])
    np.testing.assert_array_equal(np.asarray(corr.read(given(table))), expected)
    np.testing.assert_array_equal(np.asarray(corr.read(given(table), by="rows")), expected.T)


@pytest.mark.parametrize(
    "odd",
    [pa.array(["x"] * 50), pa.array(["x"] * 50).dictionary_encode(), pa.array(range(50), pa.duration("ms"))],
)
def test_codes_and_times_are_no_numbers(given, odd):
    with pytest.raises(corr.InputError, match="'odd'"):
        corr.correlate(given(TABLE.append_column("odd", odd)), index="day")


@pytest.mark.parametrize(
    "index", [PANDAS.index, pd.Index(np.arange(50) ** 2), pd.MultiIndex.from_product([range(5), range(10)])]
)
def test_the_index_that_pandas_stored_is_no_variable(tmp_path, index):
    frame = PANDAS.set_axis(index)
    frame.to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(corr.correlate(tmp_path / "t.parquet", frame[::-1], output="frame"), R)


def test_a_file_that_is_no_parquet(tmp_path):
    (tmp_path / "t.parquet").write_text("a,b\n1,2\n")
    for name in "t.parquet", "absent.parquet":
        with pytest.raises(corr.InputError, match=name):
            corr.correlate(tmp_path / name)


def test_polars_gives_polars_on_request():
    frame = pl.from_arrow(TABLE)
    r = corr.correlate(frame, index="day", output="frame")
    assert (r.columns, r["variable"].to_list()) == (["variable", *NAMES], NAMES)
    assert_close(r.select(NAMES).to_numpy(), R)
    edges = corr.top_k(frame, 1, index="day", output="frame")
    assert edges["col"].to_list() == list(corr.top_k(PANDAS, 1)["col"])
    upper = corr.correlate(frame, numeric_only=True, upper=True, output="frame")
    assert upper.row(3) == ("b", "c", pytest.approx(R.loc["b", "c"]))
    assert_close(corr.correlate(frame["a"], TABLE["b"]), [[R.loc["a", "b"]]])


def test_polars_is_read_in_place_and_without_pyarrow(run_script):
    script = """
        import sys
        sys.modules["pyarrow"] = None
        import numpy as np, polars as pl, corr
        values = np.arange(500_000.0)
        frame = pl.DataFrame({f"c{i}": pl.Series(values + i).scatter(i, None) for i in range(32)})
        # getrusage would start from the peak of pytest's own process.
        def peak():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
        before = peak()
        data = corr.read(frame)
        print(data.shape, peak() - before < values.nbytes * 4)
    """
    assert run_script(script) == "(32, 500000) True"
