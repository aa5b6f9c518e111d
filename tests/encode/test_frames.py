import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal

from odga.encode.frames import as_frame
from odga.encode.schema import Schema


def encoded(table):
    frame = as_frame(table)
    schema = Schema.infer(frame)
    return schema.roles, schema.features(frame)


@pytest.mark.parametrize("X", [np.zeros((2, 2)), [[1, 2]], "a.csv", None, pd.Series([1])])
def test_other_things_are_no_tables(X):
    assert as_frame(X) is None


def test_every_container_gives_the_same_features():
    frame = pl.DataFrame(
        {
            "count": [3, None, 1, 3],
            "size": [1.234, 2.0, None, 7.0],
            "flag": [True, False, None, True],
            "colour": ["red", "red", None, "blue"],
            "day": [date(2024, 1, 2), None, date(2023, 5, 6), date(2024, 1, 9)],
            "moment": pl.Series([datetime(2024, 1, 2, 3, 4, 5, 6)] * 3 + [None]).dt.replace_time_zone("Asia/Tokyo"),
            "start": [time(9, 30), time(10), None, time(11, 0, 0, 500)],
            "wait": [timedelta(1, 5), timedelta(seconds=-1.234), timedelta(0), None],
            "amount": [Decimal("1.50"), Decimal("2.25"), None, Decimal("9")],
        }
    )
    roles, features = encoded(frame)
    assert " ".join(roles.values()) == "number number boolean category date date number number number"
    plain = frame.to_pandas()
    tables = [frame.lazy(), frame.to_arrow(), frame.to_arrow().to_batches()[0], plain, plain.convert_dtypes()]
    tables += [frame.to_pandas(use_pyarrow_extension_array=True), plain.astype(object), plain.astype("category")]
    for table in tables:
        assert encoded(table)[0] == roles
        assert_array_equal(encoded(table)[1], features)


def test_odd_pandas_columns_leave_the_table_as_it_was():
    table = pd.DataFrame(
        {
            0: pd.arrays.SparseArray([0.0, 2.5, 0.0, 0.0]),
            1: [1.234, "2", 3, "oops"],
            2: pd.Series(["\ud800", "\ud800", b"\xff", [1]], dtype=object),
            3: np.array([1, 2, 2, 4], dtype=np.float16),
            4: pd.Categorical([None] * 4),
            5: pd.period_range("2024-01", periods=4, freq="M"),
        }
    )
    before = table.copy(deep=True)
    roles, features = encoded(table)
    assert list(roles.values()) == ["number", "number", "category", "number", "empty", "date"]
    assert_array_equal(features[:, :2].T, [[0, 2.5, 0, 0], [1.234, 2, 3, np.inf]])
    pd.testing.assert_frame_equal(table, before)


def test_repeated_names_are_numbered():
    names = ["a", "a", "a_2", "a"]
    assert as_frame(pd.DataFrame([[1, 2, 3, 4]], columns=names)).columns == ["a", "a_3", "a_2", "a_4"]
    assert as_frame(pa.table([[1], [2]], names=["a", "a"])).columns == ["a", "a_2"]


def test_nested_binary_and_object_columns_are_categories():
    frame = pl.DataFrame(
        {"list": [[1], [1], None], "struct": [{"a": 1}] * 2 + [{"a": 2}], "raw": [b"\xff"] * 2 + [b"a"]}
    )
    roles, features = encoded(frame.with_columns(pl.Series("object", [int, int, str], dtype=pl.Object)))
    assert set(roles.values()) == {"category"}
    assert features[0].tolist() == [1, 0, 0] * 4


def test_pandas_needs_no_pyarrow_and_is_not_imported_unasked():
    script = """
import sys
sys.modules["pyarrow"] = None
from odga.encode.frames import as_frame
assert as_frame([1]) is None and "pandas" not in sys.modules
import pandas as pd
table = pd.DataFrame({"a": ["x", None], "b": pd.array([2**60 + 1, None]), "c": pd.Categorical(["u", None])})
assert as_frame(table).rows() == [("x", 2**60 + 1, "u"), (None, None, None)]
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_an_arrow_table_with_an_offset_for_its_zone():
    frame = pd.DataFrame({"at": pd.to_datetime(["1970-01-02T05:30+05:30", "1970-01-03T05:30+05:30"])})
    assert_array_equal(encoded(pa.table(frame))[1], [[1], [2]])


def test_a_databases_infinity_is_an_unreadable_date():
    days = pl.DataFrame({"until": pl.Series([1, 2, 3, 2**31 - 1]).cast(pl.Date)})
    assert_array_equal(encoded(days)[1].ravel(), [1, 2, 3, np.inf])


def test_a_few_rows_of_a_wide_frame_keep_their_types_and_order():
    columns = {"a": 1.5, "big": 2**60 + 1, "word": "x", "^.*$": np.nan, "half": np.float16(2), "flag": True}
    table = pd.DataFrame(columns, index=range(200))
    for part in (table, table[["a", "^.*$"]]):
        assert_frame_equal(as_frame(part.head(1)), as_frame(part).head(1))
