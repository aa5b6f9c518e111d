"""Sound files with a detail that a library, left to itself, reads wrongly."""

import datetime as dt
import os
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from scipy import sparse

from odga.errors import InputError
from odga.read import read_table

MATRIX = np.array([[1.5, 0], [0, 2.5], [3.5, 4.5]])
LABELS = np.array([0, 0, 1])


def rows(path):
    data = read_table(path).data
    return [list(row) for row in (data.rows() if hasattr(data, "rows") else sparse.csr_array(data).toarray())]


def test_a_label_does_not_stand_in_for_data_that_cannot_be_read(tmp_path):
    np.savez(tmp_path / "t.npz", table=MATRIX.astype(object), outcome=LABELS)
    scipy.io.savemat(tmp_path / "t.mat", {"data": {"a": MATRIX}, "y": LABELS})
    for name, cause in {"t.npz": '"table" .* pickled', "t.mat": '"data" .* struct'}.items():
        with pytest.raises(InputError, match=cause):
            read_table(tmp_path / name)


def parts(matrix, *names, prefix=""):
    return {prefix + name: getattr(matrix, name) for name in ("data", "shape", *names)}


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": MATRIX[:, 0], "y": MATRIX[:, 1], "label": LABELS},
        {"height": MATRIX[:, 0], "width": MATRIX[:, 1], "y": LABELS},
        {"x": np.arange(20), "spectra": MATRIX},
        {"inputs": MATRIX, "labels": np.eye(3)},
        parts(sparse.csr_array(MATRIX), "indices", "indptr"),
        parts(sparse.csc_array(MATRIX), "indices", "indptr", prefix="attr_") | {"y": LABELS},
        parts(sparse.coo_array(MATRIX), "row", "col"),
    ],
)
def test_the_features_among_several_arrays(tmp_path, arrays):
    np.savez(tmp_path / "t.npz", **arrays)
    assert rows(tmp_path / "t.npz") == MATRIX.tolist()


def test_moments_in_a_record_array(tmp_path):
    np.save(tmp_path / "t.npy", np.array([("2024-01-31T08:30", "2024-02")], [("at", "M8[s]"), ("month", "M8[M]")]))
    assert rows(tmp_path / "t.npy") == [[dt.datetime(2024, 1, 31, 8, 30), dt.date(2024, 2, 1)]]


@pytest.mark.parametrize(
    ("field", "cell", "value"),
    [("integer", "1e+05", 1e5), ("integer", "2.5", 2.5), ("real", "+1.5D-01", 0.15), ("real", "2,75", None)],
)
def test_matrix_market_numbers_are_not_cut_short(save, field, cell, value):
    path = save(f"%%MatrixMarket matrix coordinate {field} general\n% made today\n1 2 1\n1 2 {cell}\n", "t.mtx")
    if value is None:
        with pytest.raises(InputError, match='"2,75" on line 4'):
            read_table(path)
    else:
        assert rows(path) == [[0, value]]


def test_sparse_arff_levels_that_are_missing_escaped_or_undeclared(save):
    header = "@relation r\n@attribute colour {red,'robin\\'s egg'}\n@attribute class {no,yes}\n@data\n"
    table = read_table(save(header + "{}\n{0 'robin\\'s egg'}\n{0 pink}, {2}\n{0 ?}\n", "t.arff"))
    assert table.feature_names == ("colour=robin's egg", "colour=pink")
    np.testing.assert_array_equal(table.data.toarray(), [[0, 0], [1, 0], [0, 1], [np.nan, np.nan]])
    assert table.side["instance_weight"].to_list() == [1, 1, 2, 1]


@pytest.mark.parametrize(
    "line", ["1.5\t'5 % off'", "1.5 '5 % off'", "1.5,'5 % off' % it's checked", "1.5,'5 % off',{2}"]
)
def test_the_spellings_of_a_dense_arff_row(save, line):
    table = read_table(save(f"@relation r\n@attribute a real % kg\n@attribute b string\n@data\n{line}\n", "t.arff"))
    assert table.data.drop(list(table.roles)).rows() == [(1.5, "5 % off")]


def test_multilabel_libsvm_whose_first_row_has_no_label(save):
    assert rows(save(" 0:1.5\n0,2 1:2.5\n1 0:3.5 1:4.5\n", "t.txt")) == MATRIX.tolist()


def test_int96_moments_far_from_today(tmp_path):
    moments = [dt.datetime(2024, 1, 31), dt.datetime(9999, 12, 31), dt.datetime(1500, 6, 15)]
    table = pa.table({"until": moments})
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(tmp_path / "t.parquet").data["until"].to_list() == moments


def test_pandas_periods_become_their_starts(tmp_path):
    frequencies = ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min", "s"]
    frame = pd.DataFrame({name: pd.period_range("1969-11-20", periods=15, freq=name) for name in frequencies})
    frame.to_parquet(tmp_path / "t.parquet")
    for column in read_table(tmp_path / "t.parquet").data:
        assert list(map(pd.Timestamp, column)) == frame[column.name].dt.start_time.tolist()
    assert "POLARS_IGNORE_TIMEZONE_PARSE_ERROR" not in os.environ


def test_sound_files_that_are_not_read_are_not_called_damaged(tmp_path, save):
    pq.write_table(pa.table({"a": pa.array([Decimal(1)], pa.decimal256(50, 2))}), tmp_path / "t.parquet")
    for path, cause in {tmp_path / "t.parquet": "decimal256", save(b"FEA1\0\0\0\0", "t.feather"): "V1"}.items():
        with pytest.raises(InputError, match=cause):
            read_table(path)


@pytest.mark.parametrize("orient", ["columns", "index", "table", "split"])
def test_pandas_json_with_fewer_rows_than_columns(save, orient):
    columns = {"town": ["Ash", "Elm"], "area": [1.5, 2.5], "staff": [4, 9]}
    path = save(pd.DataFrame(columns, index=["north", "south"]).to_json(orient=orient), "t.json")
    assert read_table(path).data.to_dict(as_series=False) == {"index": ["north", "south"]} | columns


def test_the_last_moment_that_a_sheet_can_hold(tmp_path):
    book = openpyxl.Workbook()
    for row in (["until"], [dt.datetime(2024, 1, 31, 8, 30)], [dt.datetime.max]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert rows(tmp_path / "t.xlsx") == [[dt.datetime(2024, 1, 31, 8, 30)], [dt.datetime.max]]


def test_merged_cells_in_ods(tmp_path):
    index = pd.MultiIndex.from_product([["North", "South"], ["a", "b"]], names=["region", "shop"])
    with pd.ExcelWriter(tmp_path / "t.ods", engine="odf") as book:
        pd.DataFrame({"n": [1]}).to_excel(book, sheet_name="Cover")
        pd.DataFrame({"sales": [1.5, 2.5, 3.5, 4.5]}, index).to_excel(book, sheet_name="Sales", startcol=1)
    assert read_table(tmp_path / "t.ods").data["region"].to_list() == ["North", "North", "South", "South"]


def test_a_backslash_escapes_a_quote_only_where_it_must(save):
    text = 'item,size\n"pipe 3\\", bent",1\n"say \\"hi\\"",2\n"C:\\temp\\",3\n"a \\"" b",4\n'
    assert read_table(save(text)).data["item"].to_list() == ['pipe 3", bent', 'say "hi"', "C:\\temp\\", 'a \\" b']
