import csv
import datetime as dt
import io
from decimal import Decimal

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from odga.errors import InputError
from odga.read import ReadOptions, read_table
from odga.write import excel_limits, tables
from odga.write.plain_cells import defuse_formulas
from odga.write.tables import check_format, check_size, table_writer

EXTENSIONS = ["csv", "TSV", "csv.gz", "jsonl", "parquet", "xlsx"]


def write_all(path, *batches):
    with table_writer(path) as write:
        for batch in batches:
            write(batch)
    return path


@pytest.mark.parametrize("extension", EXTENSIONS)
@given(texts=st.lists(st.text('01a é北,;"\n\t<&', min_size=1, max_size=6), min_size=1, max_size=6))
def test_text_survives_writing_and_reading(tmp_path_factory, extension, texts):
    frame = pl.DataFrame({"id": "007", "text": [f"x{text}" for text in texts]})
    path = write_all(tmp_path_factory.getbasetemp() / f"out.{extension}", frame[:0], frame[:2], frame[2:])
    assert read_table(path, ReadOptions(header=1)).data.equals(frame)


def test_csv_on_standard_output(capsys):
    write_all("-", pl.DataFrame({"a": [1], "ok": [True]}), pl.DataFrame({"a": [-2], "ok": [False]}))
    assert capsys.readouterr().out == "a,ok\n1,true\n-2,false\n"


def test_csv_defuses_formulas_but_not_numbers(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-cmd|x", "-5\n=1"]
    harmless = ["-5", "+3.2", "-1,5", "-5%", "-1e-3", "-$1,200.50", "-1 200 €", "-", "a=b"]
    frame = pl.DataFrame({"=name": formulas + harmless}).with_columns(pl.col("=name").cast(pl.Categorical).alias("*"))
    rows = list(csv.reader(io.StringIO(write_all(tmp_path / "out.csv", frame).read_text())))
    assert rows == [["'=name", "*"]] + [[text] * 2 for text in [f"'{text}" for text in formulas] + harmless]


def test_xlsx_keeps_text_as_text_and_ids_whole(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.org", "007", "<r><t>&</r>"]
    frame = pl.DataFrame({"=text": texts, "id": 2**60 + 1, "n": 1.5, "ok": True, "old": dt.date(1850, 1, 1)})
    sheet = openpyxl.load_workbook(write_all(tmp_path / "out.xlsx", frame)).active
    assert list(sheet.values)[1:] == [(text, str(2**60 + 1), 1.5, True, "1850-01-01") for text in texts]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}


@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS"])
def test_xlsx_refuses_what_excel_cannot_hold(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(excel_limits, limit, 2)
    frame = pl.DataFrame({"a": ["long"], "b": 1, "c": 2})
    with pytest.raises(InputError, match="Excel holds at most 2"):
        write_all(tmp_path / "out.xlsx", frame, frame)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_unusual_types_are_written(tmp_path, extension):
    values = [[1, 2], {"k": b"\xff"}, b"\xff", dt.timedelta(1), dt.time(9), Decimal("1.5"), None, float("inf")]
    values += [dt.datetime(2024, 1, 1, tzinfo=dt.UTC), [dt.timedelta(1)]]
    frame = pl.DataFrame({"n": [1, 2]} | {f"c{index}": [value, None] for index, value in enumerate(values)})
    assert read_table(write_all(tmp_path / f"out.{extension}", frame), ReadOptions(header=1)).data.shape == frame.shape


def test_bytes_are_written_as_text_where_they_are_text(tmp_path):
    frame = pl.DataFrame({"city": ["Köln".encode(), b"=A1"], "key": [b"ab", b"\xff"], "flags": [b"\0", b"\1"]})
    assert write_all(tmp_path / "out.csv", frame).read_text("utf-8") == "city,key,flags\nKöln,6162,00\n'=A1,ff,01\n"


def test_times_and_short_floats_keep_their_look(tmp_path):
    values = (dt.datetime(2024, 1, 31, 9), dt.time(9, 30), dt.timedelta(days=70, hours=8), 0.1)
    frame = pl.DataFrame([values], ["at", "time", "took", "share"], orient="row").cast({"share": pl.Float32})
    assert write_all(tmp_path / "out.csv", frame).read_text().endswith("\n2024-01-31 09:00:00,09:30:00,P70DT8H,0.1\n")
    assert list(openpyxl.load_workbook(write_all(tmp_path / "out.xlsx", frame)).active.values)[1] == values


@pytest.mark.parametrize("extension", ["csv", "jsonl", "xlsx"])
def test_moments_that_python_lacks(tmp_path, extension):
    last = 253_402_300_799 * 10**6
    frame = pl.DataFrame(
        {
            "day": pl.Series([0, 3_000_000, 2**31 - 1]).cast(pl.Date),
            "until": pl.Series([0, last, 2**63 - 1]).cast(pl.Datetime("us", "Asia/Tokyo")),
        }
    )
    rows = read_table(write_all(tmp_path / f"out.{extension}", frame), ReadOptions(header=1)).data
    assert [tuple(cell.lstrip("'") for cell in row) for row in rows.rows()] == [
        ("1970-01-01", "1970-01-01T09:00:00+09:00"),
        ("+10183-09-21", "+10000-01-01T08:59:59+09:00"),
        ("infinity", "infinity"),
    ]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_an_interrupted_output_leaves_nothing(tmp_path, extension):
    def interrupt():
        with table_writer(tmp_path / f"out.{extension}") as write:
            write(pl.DataFrame({"a": [1]}))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupt()
    assert not list(tmp_path.iterdir())


def test_an_unknown_extension_is_refused():
    with pytest.raises(InputError, match=r"\.parquet"):
        check_format("out.xls")


@pytest.mark.parametrize(
    "text", ["x" * 32_768, "😀" * 16_384, f"<r>{'x' * 32_768}</r>"], ids=["plain", "emoji", "rich"]
)
@pytest.mark.filterwarnings("ignore:String length")
def test_xlsx_never_cuts_a_long_cell_short(tmp_path, text):
    with pytest.raises(InputError, match="32,767 characters in a cell"):
        write_all(tmp_path / "out.xlsx", pl.DataFrame({"a": [text]}))


def test_too_many_rows_are_refused_from_their_count():
    check_size("out.xlsx", 1_048_575, 16_384)
    check_size("out.csv", 10**9, 10**6)
    with pytest.raises(InputError, match="at most 1,048,576 rows"):
        check_size("out.XLSX", 1_048_576)


def test_xlsx_turns_text_into_numbers_only_where_it_looks_the_same(tmp_path):
    numbers = {"12": "0", "-1.50": "0.00", "0.00000000000001": "0.00000000000000"}
    texts = ["007", "-0", "1e3", "1" * 16, "1.", "ERROR", " 5"]
    with table_writer(tmp_path / "out.xlsx", ["a"]) as write:
        write(pl.DataFrame({"a": [*numbers, *texts]}))
    cells = [(cell.value, cell.number_format) for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]]
    assert cells == [(float(text), look) for text, look in numbers.items()] + [(text, "General") for text in texts]


def test_xlsx_colours_the_suspect_cells_of_each_batch(tmp_path):
    frame = pl.DataFrame({"city": ["Lyon", "Lyno", None], "price": ["1.50", "150.00", "1.60"]})
    with table_writer(tmp_path / "out.xlsx", ["price"]) as write:
        write(frame, pl.DataFrame({"row": [1], "column": ["city"]}))
        write(frame, pl.DataFrame({"row": [1, 2], "column": ["price", "city"]}))
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.coordinate for row in sheet.rows for cell in row if cell.fill.fill_type] == ["A3", "B6", "A7"]
    assert (sheet["B6"].value, sheet["B6"].number_format) == (150, "0.00")


def test_parquet_keeps_the_order_of_batches_that_waited_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_HELD_PARQUET_BYTES", 100)
    frame = pl.DataFrame({"n": range(200)}).with_columns(level=pl.col("n").cast(pl.String).cast(pl.Categorical))
    assert pl.read_parquet(write_all(tmp_path / "out.parquet", *frame.iter_slices(7))).equals(frame)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("formula", ["=1", "@a", "+a", "-a", "\ra", "\u3000=1", "＝1"])
def test_a_single_formula_among_plain_cells_is_defused(formula):
    assert defuse_formulas(pl.DataFrame({"a": ["1", "", None], "b": ["x", formula, None]}))["b"].to_list() == [
        "x",
        f"'{formula}",
        None,
    ]


@pytest.mark.parametrize("extension", ["csv", "parquet", "xlsx"])
def test_no_rows_still_give_the_header(tmp_path, extension):
    path = write_all(tmp_path / f"out.{extension}", pl.DataFrame(schema={"row": pl.Int64, "kind": pl.String}))
    if extension == "xlsx":
        assert list(openpyxl.load_workbook(path).active.values) == [("row", "kind")]
    else:
        assert getattr(pl, f"read_{extension}")(path).columns == ["row", "kind"]
