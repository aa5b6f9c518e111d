"""`--repaired` and `odga apply` change the chosen cells, and nothing else."""

import datetime as dt
import gzip
import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from command import refusal, run
from samples import gaussian

from odga.pipeline.repaired.repairs import Repair
from odga.pipeline.repaired.text_copy import repaired_record
from odga.pipeline.repaired.workbook_copy import workbook_copy
from odga.read import Dialect, read_table
from odga.read.source import locate

CITIES = ["Düsseldorf", "Marseille", "Barcelona", "Rotterdam"]
WEIGHTS = (20 + gaussian(400, 1).ravel()).round(2)
TYPO, UNKNOWN = 101, 250


def parcels(is_dirty):
    rows = [[f"P-{row:05}", CITIES[row % 4], weight] for row, weight in enumerate(WEIGHTS.tolist())]
    rows[TYPO][2], rows[UNKNOWN][2] = (9999, -999) if is_dirty else (None, None)
    return rows


def as_german_text(rows, line_end):
    lines = ["Pakete im März", "", "id;city;weight;remark"]
    for row, (name, city, weight) in enumerate(rows):
        number = "" if weight is None else str(weight).replace(".", ",")
        remark = f'"two{line_end}lines"' if row % 50 == 1 else "=ok"
        lines += [f'{name};"{city}";{number};{remark}', *[";;;"] * (row == 7)]
    return line_end.join(lines)


@pytest.mark.parametrize(
    ("encoding", "mark", "line_end"),
    [("cp1252", "", "\r\n"), ("utf-8", "\ufeff", "\n"), ("utf-16-be", "\ufeff", "\r\n"), ("utf-8", "", "\r")],
)
def test_text_keeps_its_every_other_byte(encoding, mark, line_end):
    dirty, clean = ((mark + as_german_text(parcels(is_dirty), line_end)).encode(encoding) for is_dirty in (True, False))
    Path("in.csv").write_bytes(dirty)
    assert "(2 cells changed)" in run("detect", "in.csv", "--ignore", "remark", "--repaired", "out.csv").stderr
    assert Path("out.csv").read_bytes() == clean
    assert Path("in.csv").read_bytes() == dirty


def test_pipes_compression_other_names_and_saved_models():
    dirty, clean = (as_german_text(parcels(is_dirty), "\n").encode() for is_dirty in (True, False))
    assert run("detect", "-", "--ignore", "remark", "--repaired", "-", "--save", "m", input=dirty).stdout_bytes == clean
    Path("in.txt.gz").write_bytes(gzip.compress(dirty))
    run("score", "m", "in.txt.gz", "--repaired", "out.txt.gz")
    assert gzip.decompress(Path("out.txt.gz").read_bytes()) == clean


@pytest.mark.parametrize(
    ("record", "old", "new", "separator", "expected"),
    [
        ("a,b,c\n", ("a", "b", "c"), {0: "x,y", 2: 'say "z"'}, ",", '"x,y",b,"say ""z"""\n'),
        ('a, "b" ,c', ("a", "b", "c"), {1: 'x"'}, ",", 'a, "x""" ,c'),
        ("a\r\n", ("a", None, None), {2: "z"}, ",", "a,,z\r\n"),
        ("\ufeffa,b\n", ("a", "b"), {0: "x"}, ",", "\ufeffx,b\n"),
        ("-999\n", ("-999",), {0: None}, ",", '""\n'),
        ("  a \t b  c\n", ("a", "b", "c"), {1: None}, " ", '  a \t ""  c\n'),
        ("a,other\n", ("a", "b"), {1: "x"}, ",", None),
    ],
)
def test_one_record(record, old, new, separator, expected):
    written = repaired_record(record.encode(), Repair(0, 1, old, new), Dialect("utf-8", separator), "in.csv")
    assert (written and written.decode()) == expected


def test_typed_columns_keep_their_types():
    schema = {"id": pl.String, "city": pl.Categorical, "weight": pl.Float32}
    dirty, clean = (pl.DataFrame(parcels(is_dirty), schema, orient="row") for is_dirty in (True, False))
    dirty.write_parquet("in.parquet")
    run("detect", "in.parquet", "--repaired", "out.parquet")
    assert pl.read_parquet("out.parquet").schema == clean.schema
    assert pl.read_parquet("out.parquet").rows() == clean.rows()


def test_several_files_become_one_table():
    dirty, clean = (pl.DataFrame(parcels(flag), ["id", "city", "weight"], orient="row") for flag in (True, False))
    dirty[:200].write_csv("a.csv")
    dirty[200:].write_csv("b.csv")
    run("detect", "a.csv", "b.csv", "--repaired", "out.csv")
    assert pl.read_csv("out.csv").equals(clean)


def write_workbook(path, rows):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("About").write_formula("A1", "=SUM('R&D'!D4:D403)", None, 1.5)
        sheet = book.add_worksheet("R&D")
        sheet.write("B1", "Parcels in March")
        sheet.write_row("B3", ["id", "city", "weight"])
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if cell is not None:
                    sheet.write(3 + row, 1 + column, cell, book.add_format({"italic": True}))


def test_a_workbook_keeps_its_sheets_styles_and_formulas():
    write_workbook("in.xlsx", parcels(True))
    run("detect", "in.xlsx", "--repaired", "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    assert [[cell.value for cell in row] for row in book["R&D"]["B4:D403"]] == parcels(False)
    assert (book["R&D"]["B1"].value, book["R&D"].cell(4 + TYPO, 3).font.italic) == ("Parcels in March", True)
    assert read_table("out.xlsx").data.rows() == list(map(tuple, parcels(False)))
    with zipfile.ZipFile("in.xlsx") as old, zipfile.ZipFile("out.xlsx") as new:
        changed = {name for name in old.namelist() if old.read(name) != new.read(name)}
        assert changed == {"xl/worksheets/sheet2.xml", "xl/workbook.xml"}
        assert b"fullCalcOnLoad" in new.read("xl/workbook.xml")


def test_every_kind_of_value_in_a_workbook():
    write_workbook("in.xlsx", [[None, None, None] if row == 300 else cells for row, cells in enumerate(parcels(False))])
    values = ["=1+1 <&>", "007", "12E345", "12345678901234567891", True, 2.5e-9, dt.datetime(2025, 3, 1, 12)]
    with workbook_copy("out.xlsx", locate("in.xlsx"), read_table("in.xlsx").sheet) as copy:
        repairs = [Repair(row, 4 + row, (), {1: value}) for row, value in enumerate(values)]
        copy((400, [*repairs, Repair(UNKNOWN, 4 + UNKNOWN, (), {2: 7})]))
    sheet = openpyxl.load_workbook("out.xlsx")["R&D"]
    assert [cell.value for (cell,) in sheet["C4:C10"]] == [*values[:-1], 45717.5]
    assert (sheet["C4"].data_type, sheet.cell(4 + UNKNOWN, 4).value) == ("s", 7)


def test_a_workbooks_date_stays_a_date_and_its_text_stays_text_in_a_column_that_mixes_them():
    days = [dt.datetime(2025, 3, 1), "open", dt.datetime(2052, 3, 2), "2052-03-03"]
    pd.DataFrame({"parcel": list("abcd"), "sent": days}).to_excel("in.xlsx", index=False)
    lines = [f"{row},sent,2052-03-0{row},2025-03-0{row},yes\n" for row in (2, 3)]
    Path("cells.csv").write_text("".join(["row,column,value,suggestion,apply\n", *lines]))
    run("apply", "in.xlsx", "cells.csv", "-o", "out.xlsx")
    written = [cell.value for (cell,) in openpyxl.load_workbook("out.xlsx").active["B2:B5"]]
    assert written == [*days[:2], dt.datetime(2025, 3, 2), "2025-03-03"]


def test_a_format_that_cannot_be_written_is_refused_before_fitting(monkeypatch):
    pl.read_csv("orders.csv").write_ipc("in.arrow")
    monkeypatch.setattr("odga.pipeline.job.fit_to", pytest.fail)
    assert "cannot write a copy in the layout of in.arrow" in refusal("detect", "in.arrow", "--repaired", "out.arrow")


def test_a_matrix_has_cells_but_no_repairs():
    X = gaussian(300)
    X[5, 2] = 999
    np.save("m.npy", X)
    assert "needs a table" in refusal("detect", "m.npy", "--repaired", "out.csv")
    for more, name in (((), 2), (("--ignore", 0), "column 2")):
        cells = pl.read_csv(run("detect", "m.npy", "--cells", "-", *more).stdout_bytes)
        assert (5, name, 999) in cells["row", "column", "value"].rows()


def mark(*changes):
    rows = [(*change, "yes") for change in changes]
    pl.DataFrame(rows, ["row", "column", "value", "suggestion", "apply"], orient="row").write_csv("cells.csv")


def write_parcels():
    pl.DataFrame(parcels(True), ["id", "city", "weight"], orient="row", strict=False).write_csv("in.csv")


@pytest.mark.parametrize("cells", ["cells.csv", "cells.xlsx", "cells.parquet", "cells.jsonl"])
def test_the_cells_file_is_the_record_of_changes(cells):
    write_parcels()
    run("detect", "in.csv", "--cells", cells, "--repaired", "repaired.csv")
    assert "(2 cells changed)" in run("apply", "in.csv", cells, "-o", "out.csv").stderr
    assert Path("out.csv").read_bytes() == Path("repaired.csv").read_bytes() != Path("in.csv").read_bytes()


def test_marks_as_a_spreadsheet_saves_them(monkeypatch):
    monkeypatch.setattr("odga.pipeline.job.BATCH_BYTES", 2000)
    monkeypatch.setattr("odga.pipeline.survey.HELD_BYTES", 1)
    write_parcels()
    Path("cells.csv").write_text(
        "\ufeffApply;Row;Column;Value;Suggestion\r\nX;399;City;Rotterdam;Köln, Süd\r\n"
        ";;;;\r\nno;2;city;Barcelona;Rome\r\n"
        f"TRUE;{UNKNOWN};weight;-999;(blank)\r\n;{TYPO};weight;9999;1\r\nyes;0;id;P-00000;Total\r\n"
    )
    run("apply", "in.csv", "cells.csv", "-o", "out.csv")
    expected = pl.read_csv("in.csv")
    expected[399, "city"], expected[UNKNOWN, "weight"], expected[0, "id"] = "Köln, Süd", None, "Total"
    assert pl.read_csv("out.csv").equals(expected)


def test_an_empty_list_gives_the_same_file():
    Path("cells.csv").write_text("row,column,value,suggestion,kind,confidence,apply\n")
    run("apply", "orders.csv", "cells.csv", "-o", "out.csv")
    assert Path("out.csv").read_bytes() == Path("orders.csv").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,a,x,y,yes", 'line 3: that cell of "a" does not hold "x"'),
        ("1,b,7,8,yes", 'line 3: that cell of "b" does not hold "7"'),
        ("9,a,x,y,yes", 'line 3: "row" must be a row of the table, from 0 to 2'),
        ("1,aa,x,y,yes", 'line 3: the table has no column "aa". Did you mean "a"?'),
        ("1,a,secret,,yes", "line 3 is marked, but has no suggestion"),
        ("1,a,secret,y,maybe", 'line 3: "maybe" in column "apply" is neither yes nor no'),
        ("0,a,p,z,yes", "line 3 marks the same cell as cells.csv, line 2"),
        ("2,a,short,y,yes", "line 3: that row has too many or too few cells"),
    ],
)
def test_a_line_that_cannot_be_applied_is_named_and_nothing_is_written(line, message):
    Path("in.csv").write_text("a,b\np,1\nsecret,007\nshort\n")
    Path("cells.csv").write_text(f"row,column,value,suggestion,apply\n0,a,p,q,yes\n{line}\n")
    said = refusal("apply", "in.csv", "cells.csv", "-o", "out.csv", "--header", 1)
    assert message in said
    assert "secret" not in said
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("in.jsonl", "{}\n\n{}\n"),
        ("in.json", "\ufeff[\n  {},\n  {}\n]"),
        ("in.json", '{{"next": null, "page": {{"data": [{}, {}]}}}}'),
    ],
)
def test_json_keeps_its_every_other_byte(name, form):
    first = '{"n": 1.10, "at": {"city": "K\\u00f6ln"}, "stock": "n/a", "tags": ["a", {"b": "]"}]}'
    second = '{"n":2.5 ,"at": {"city": "Bonn"}, "stock": 70}'
    Path(name).write_text(form.format(first, second))
    mark((0, "at.city", "Köln", "Düren"), (1, "n", "2.5", "(blank)"), (1, "stock", "70", "7"), (1, "tags", "", "x"))
    run("apply", name, "cells.csv", "-o", f"out{name[2:]}")
    first = first.replace('"K\\u00f6ln"', json.dumps("Düren"))
    second = '{"n":null ,"at": {"city": "Bonn"}, "stock": 7, "tags": "x"}'
    assert Path(f"out{name[2:]}").read_text() == form.format(first, second)


def test_parquet_keeps_its_metadata_and_every_type():
    zone = dt.timezone(dt.timedelta(hours=5, minutes=30))

    def table(city, count, hour):
        columns = {
            "city": pd.Categorical(["b", "a", city], ["z", "b", "a"], ordered=True),
            "count": pd.array([2**60 + 1, None, count], "Int64"),
            "at": [dt.datetime(2025, 1, 1, each, tzinfo=zone) for each in (1, 2, hour)],
            "month": pd.period_range("2024-01", periods=3, freq="M"),
        }
        frame = pd.DataFrame(columns).set_axis(pd.Index(["x", "y", "z"], name="key"))
        return pa.Table.from_pandas(frame).append_column("wait", pa.array([1, 2, 3], pa.duration("s")))

    pq.write_table(table("b", 70, 6), "in.parquet", row_group_size=2)
    pq.write_table(table("a", 7, 7), "clean.parquet", row_group_size=2)
    mark((2, "city", "b", "a"), (2, "count", "70", "7"), (2, "at", "2025-01-01 00:30:00.000000", "2025-01-01 01:30:00"))
    run("apply", "in.parquet", "cells.csv", "-o", "out.parquet")
    assert pq.read_table("out.parquet").equals(pq.read_table("clean.parquet"), check_metadata=True)
    mark((2, "count", "70", "7.5"))
    assert 'cannot hold "7.5"' in refusal("apply", "in.parquet", "cells.csv", "-o", "out.parquet")


@pytest.mark.parametrize("row", [0, 1, 2])
def test_a_merged_cell_changes_for_one_row_only(row):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["n", 1, 2, 3, 4, 5])
        sheet.write("B1", "office")
        sheet.merge_range("B2:B4", "Porto")
        sheet.merge_range("B5:B6", "Faro")
    mark((row, "office", "Porto", "Braga"))
    run("apply", "in.xlsx", "cells.csv", "-o", "out.xlsx")
    offices = ["Braga" if place == row else "Porto" for place in range(3)]
    assert read_table("out.xlsx").data["office"].to_list() == [*offices, "Faro", "Faro"]
    assert str(openpyxl.load_workbook("out.xlsx").active.merged_cells) == "B5:B6"


def test_a_letter_with_two_codes_keeps_its_own():
    Path("in.csv").write_bytes(b"a,b,c\r\n\xfb\xfc,1,\xfb\xfc\r\n\xfb\xfc,2,x\r\n")
    mark((0, "b", "1", "3"))
    run("apply", "in.csv", "cells.csv", "-o", "out.csv", "--encoding", "cp932", "--header", 1)
    assert Path("out.csv").read_bytes() == Path("in.csv").read_bytes().replace(b",1,", b",3,")


@pytest.mark.parametrize("line", ["P-00400,-999", "P-00400,Barcelona,Centro,-999", "P-00400,Barcelona,-999,urgent"])
def test_a_ragged_row_is_told_as_such_and_left_alone(line):
    write_parcels()
    Path("in.csv").write_text(Path("in.csv").read_text() + line + "\nP-00401,Barcelona,20\n")
    result = run("detect", "in.csv", "--repaired", "out.csv", "--cells", "cells.csv")
    assert "cells than columns in 1 row, on line 402" in result.stderr
    assert Path("out.csv").read_text().splitlines()[-2] == line
    assert pl.read_csv("cells.csv")["row"].to_list() == [TYPO, UNKNOWN]


@pytest.mark.parametrize(
    ("cell", "typed", "written"),
    [
        ("12,5", 1.125, "1,125"),
        ("12,5", "1,5", "1,5"),
        ("1.012,5", 197.5, "197,5"),
        ("1.012", "1.125", "1.125"),
        ("1.012,5", 1.125, None),
    ],
)
def test_a_workbooks_number_gets_the_decimal_comma_of_its_column(cell, typed, written):
    Path("in.csv").write_text(f"city;weight\nBonn;{cell}\nKiel;3,25\n")
    line = {"row": 1, "column": "weight", "value": "3,25", "suggestion": typed, "apply": "yes"}
    pd.DataFrame([line]).to_excel("cells.xlsx", index=False)
    if written is None:
        assert "1.125 could be 1,125 or 1125" in refusal("apply", "in.csv", "cells.xlsx", "-o", "out.csv")
        return
    run("apply", "in.csv", "cells.xlsx", "-o", "out.csv")
    assert Path("out.csv").read_text() == f"city;weight\nBonn;{cell}\nKiel;{written}\n"


@pytest.mark.parametrize(("note", "is_ragged"), [("", True), ("ok", False)])
def test_a_comma_too_many_may_hide_behind_a_blank_last_cell(note, is_ragged):
    lines = [f"{name},{city},{weight},{note}" for name, city, weight in parcels(True)]
    lines[UNKNOWN] += ","
    Path("in.csv").write_text("\n".join(["id,city,weight,note", *lines]))
    result = run("detect", "in.csv", "--repaired", "out.csv")
    assert ("more cells than columns" in result.stderr, "-999" in Path("out.csv").read_text()) == (is_ragged, is_ragged)


def test_a_workbook_from_text_has_numbers_but_keeps_codes_apart():
    write_parcels()
    pl.read_csv("in.csv").with_columns(code=pl.Series(["250.1", "250.10"] * 200)).write_csv("in.csv")
    run("detect", "in.csv", "--role", "code=category", "--cells", "cells.csv", "--repaired", "repaired.xlsx")
    run("apply", "in.csv", "cells.csv", "-o", "applied.xlsx")
    for name in ("repaired.xlsx", "applied.xlsx"):
        assert [cell.value for cell in openpyxl.load_workbook(name).active[3]][2:] == [WEIGHTS[1], "250.10"]
