import datetime as dt
import gzip
import json
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import scipy.io
from polars.testing import assert_frame_equal
from scipy import sparse

from odga.read import ReadOptions, read_batches, read_table, split

FRAME = pl.DataFrame(
    {
        "code": ["007", "008", None],
        "count": [3, None, 5],
        "price": [1.5, 2.0, 3.25],
        "paid": [True, False, True],
        "day": [dt.date(2024, 1, day) for day in (1, 2, 3)],
    }
)
MATRIX = np.array([[0, 1.5, 0], [2, 0, 0], [0, 0, 0], [0, 4, -3]])


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


TABLE_WRITERS = {
    "t[1].parquet": FRAME.write_parquet,
    "t.arrow": FRAME.write_ipc,
    "t.arrows": FRAME.write_ipc_stream,
    "t.xlsx": lambda path: save_workbook(path, data=[FRAME.columns, *FRAME.rows()]),
    "t.ods": lambda path: pd.DataFrame(FRAME.to_dicts()).to_excel(path, index=False, engine="odf"),
}


@pytest.mark.parametrize("name", TABLE_WRITERS)
def test_typed_formats_keep_types_under_any_name(tmp_path, name):
    TABLE_WRITERS[name](tmp_path / name)
    assert_frame_equal(read_table(tmp_path / name).data, FRAME)
    assert_frame_equal(read_table((tmp_path / name).rename(tmp_path / "misnamed.csv")).data, FRAME)


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zip"])
def test_compressed_text(tmp_path, ending):
    path = tmp_path / f"t.csv.{ending}"
    pd.DataFrame({"n": range(300), "city": "Köln"}).to_csv(path, index=False, encoding="cp1252")
    rows = pl.concat(batch.data for batch in read_batches(path, batch_bytes=700))
    assert rows.rows() == [(str(n), "Köln") for n in range(300)]


@pytest.mark.parametrize("writer", ["to_parquet", "to_feather"])
def test_a_time_zone_that_is_an_offset(tmp_path, writer):
    getattr(pd.DataFrame({"at": pd.to_datetime(["2024-01-31T10:00+05:30"])}), writer)(tmp_path / "t")
    assert read_table(tmp_path / "t").data.item() == dt.datetime(2024, 1, 31, 4, 30, tzinfo=dt.UTC)


def test_a_zip_archive_as_macos_makes_it(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.mkdir("data")
        archive.writestr("data/t.svm", "1\n0 2:5\n")
        archive.writestr("__MACOSX/data/._t.svm", b"\0\5")
    assert read_table(tmp_path / "t.zip").data.toarray().tolist() == [[0, 0, 0], [0, 0, 5]]


def test_sheets_as_people_lay_them_out(tmp_path):
    rows = [["Report"], [], [None, "n", "mixed", "when"], [None, 1, 2, dt.datetime(2024, 1, 1)], []]
    rows += [[None, 2.0, "#DIV/0!", dt.datetime(2024, 1, 1, 9)], [None, 3, 2.5, None]]
    path = save_workbook(tmp_path / "t.xlsx", Notes=[["note"], ["hello"]], Data=rows)
    table = read_table(path)
    assert table.data.to_dict(as_series=False) == {
        "n": [1, 2, 3],
        "mixed": ["2", "#DIV/0!", "2.5"],
        "when": [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, 9), None],
    }
    assert all(word in " ".join(map(str, table.notes)) for word in ('sheet "Data"', "line 3", "1 empty row"))
    assert read_table(path, ReadOptions(header=3)).data.equals(table.data)
    for sheet in ("notes", "1"):
        assert read_table(path, ReadOptions(sheet=sheet)).data.to_dicts() == [{"note": "hello"}]


def test_a_sheet_with_a_pasted_header_and_a_side_calculation(tmp_path):
    names = [None, "a", "b"]
    rows = [names, [None, 1, 2, None, "VAT", 0.19], names, *[[None, 3, 4]] * 9]
    table = read_table(save_workbook(tmp_path / "t.xlsx", Data=rows))
    assert table.data.rows() == [(1, 2, "VAT", 0.19), *[(3, 4, None, None)] * 9]
    assert table.roles == {"column_3": "ignore", "column_4": "ignore"}


RECORDS = [{"id": 2**70, "n": 1.0, "mixed": 1, "at": {"x": 0.5}}, {"id": 1, "n": 2, "mixed": "a", "tags": ["é"]}]


@pytest.mark.parametrize(
    "text", ["\n\n".join(map(json.dumps, RECORDS)), json.dumps(RECORDS, indent=2), json.dumps({"rows": RECORDS})]
)
def test_json(save, text):
    expected = {"id": [str(2**70), "1"], "n": [1, 2], "mixed": ["1", "a"], "at.x": [0.5, None], "tags": [None, '["é"]']}
    assert_frame_equal(read_table(save(text, "t.txt")).data, pl.DataFrame(expected))


def test_dense_arff(save):
    text = """% a comment
@RELATION my data
@ATTRIBUTE\t'the age' INTEGER
@attribute colour {red, 'light blue'}
@attribute seen date "dd/MM/yyyy HH:mm"
@attribute n real
@data
1.5, 'light blue', "02/01/2024 10:30", 1
?, green, ?, 2
"""
    expected = {
        "the age": [1.5, None],
        "colour": ["light blue", "green"],
        "seen": [dt.datetime(2024, 1, 2, 10, 30), None],
        "n": [1, 2],
    }
    assert_frame_equal(read_table(save(text, "t.arff")).data, pl.DataFrame(expected))


def test_sparse_arff(save):
    header = "@relation r\n@attribute a numeric\n@attribute b {no,yes}\n@attribute class {ham,spam}\n@data\n"
    table = read_table(save(header + "{0 2.5, 2 spam}\n{}\n{0 ?, 1 yes}\n", "t.arff"))
    np.testing.assert_array_equal(table.data.toarray(), [[2.5, 0], [0, 0], [np.nan, 1]])
    assert table.feature_names == ("a", "b=yes")
    assert table.side["class"].to_list() == ["spam", "ham", "ham"]


def test_libsvm_keeps_indices_as_written(save):
    table = read_table(save("# note\n+1 qid:7 5000000000:2 3:1.5 # why\r\n\n-1 qid:7\n1,2 qid:8 0:4 0:1", "t.txt"))
    assert table.data.shape == (3, 5_000_000_001)
    assert table.data.indptr.tolist() == [0, 2, 2, 3]
    assert table.data.indices.tolist() == [3, 5_000_000_000, 0]
    assert table.data.data.tolist() == [1.5, 2, 5]
    assert table.side.to_dict(as_series=False) == {"label": ["+1", "-1", "1,2"], "qid": ["7", "7", "8"]}


MATRIX_WRITERS = {
    "dense.npy": lambda path: np.save(path, MATRIX.astype(">f4")),
    "dense.npz": lambda path: np.savez(path, anything=MATRIX, objects=np.array([{}])),
    "csr.npz": lambda path: sparse.save_npz(path, sparse.csr_matrix(MATRIX)),
    "coo.npz": lambda path: sparse.save_npz(path, sparse.coo_array(MATRIX)),
    "dense.mat": lambda path: scipy.io.savemat(path, {"X": MATRIX, "about": "text"}),
    "sparse.mat": lambda path: scipy.io.savemat(path, {"fea": sparse.csc_array(MATRIX)}),
    "dense.mtx": lambda path: scipy.io.mmwrite(path, MATRIX),
    "sparse.mtx": lambda path: scipy.io.mmwrite(path, sparse.coo_array(MATRIX)),
}


@pytest.mark.parametrize("name", MATRIX_WRITERS)
def test_matrices(tmp_path, name):
    MATRIX_WRITERS[name](tmp_path / name)
    data = read_table(tmp_path / name).data
    assert isinstance(data, np.ndarray if name.startswith("dense") else sparse.csr_array)
    np.testing.assert_array_equal(sparse.csr_array(data).toarray(), MATRIX)


def test_labels_stand_beside_the_matrix(tmp_path):
    np.savez(tmp_path / "t.npz", X=MATRIX, y=[0, 0, 1, 0], test=MATRIX[:2])
    assert read_table(tmp_path / "t.npz").side.to_dict(as_series=False) == {"y": [0, 0, 1, 0]}
    assert read_table(tmp_path / "t.npz", ReadOptions(sheet="test")).n_rows == 2


def test_record_arrays_are_tables(tmp_path):
    np.save(tmp_path / "t.npy", np.array([(1, b"a"), (2, b"b")], dtype=[("n", "i4"), ("s", "S1")]))
    assert read_table(tmp_path / "t.npy").data.to_dicts() == [{"n": 1, "s": "a"}, {"n": 2, "s": "b"}]


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet", "t.libsvm", "t.libsvm.gz"])
def test_batches_and_parts_hold_the_rows_of_the_whole(tmp_path, name):
    path = tmp_path / name
    frame = pl.DataFrame({"n": range(300), "text": [f'line, "{n}"\nand more' for n in range(300)]})
    text = frame.write_csv() if "csv" in name else "".join(f"{n % 2} {n}:1\n" for n in range(300))
    path.write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    if "parquet" in name:
        frame.write_parquet(path, row_group_size=70)
    whole = read_table(path)
    batches = list(read_batches(path, batch_bytes=700))
    parts = pickle.loads(pickle.dumps(split(path, batch_bytes=700)))
    assert whole.n_rows == 300
    assert len(batches) > 2
    assert len(parts) == (1 if name.endswith("gz") else len(batches))
    assert sum(part.n_bytes for part in parts) == path.stat().st_size
    for tables in (batches, [part.read() for part in parts]):
        if "libsvm" in name:
            assert (sparse.vstack([table.data for table in tables]) != whole.data).nnz == 0
            assert_frame_equal(pl.concat(table.side for table in tables), whole.side)
        else:
            assert_frame_equal(pl.concat(table.data for table in tables), whole.data)


@pytest.mark.parametrize(
    ("name", "shape", "first_column"),
    [
        ("files/agaricus.libsvm", (1611, 127), None),
        ("files/catering_sale.xls", (201, 2), "日期"),
        ("files/hypothyroid.arff", (3772, 30), "age"),
        ("files/lympho.mat", (148, 18), None),
        ("files/moment_gbk.csv", (203, 11), "类别"),
        ("paper/breast-cancer-wisconsin.data", (699, 11), "column_1"),
        ("paper/ionosphere.data", (351, 35), "column_1"),
        ("paper/lymph.arff", (148, 19), "lymphatics"),
        ("paper/lymphography.data", (148, 19), "class"),
        ("paper/parkinsons.data", (195, 24), "name"),
    ],
)
def test_public_files(public_data, name, shape, first_column):
    data = read_table(public_data / name).data
    assert (data.shape, getattr(data, "columns", [None])[0]) == (shape, first_column)
