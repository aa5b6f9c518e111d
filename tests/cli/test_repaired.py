"""`--repaired` changes the repaired cells, and nothing else."""

import datetime as dt
import gzip
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
import xlsxwriter
from command import refusal, run
from samples import gaussian

from odga.pipeline.repaired.repairs import Repair
from odga.pipeline.repaired.text_copy import _repaired
from odga.pipeline.repaired.workbook_copy import workbook_copy
from odga.read import read_table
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
    assert _repaired(record, Repair(1, old, new), separator) == expected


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
        copy([Repair(4 + row, (), {1: value}) for row, value in enumerate(values)] + [Repair(4 + UNKNOWN, (), {2: 7})])
    sheet = openpyxl.load_workbook("out.xlsx")["R&D"]
    assert [cell.value for (cell,) in sheet["C4:C10"]] == [*values[:-1], 45717.5]
    assert (sheet["C4"].data_type, sheet.cell(4 + UNKNOWN, 4).value) == ("s", 7)


def test_a_format_that_cannot_be_written_is_refused_before_fitting(monkeypatch):
    pl.read_csv("orders.csv").write_ipc("in.arrow")
    monkeypatch.setattr("odga.pipeline.job.fit_to", pytest.fail)
    assert "Cannot tell the format of out.arrow" in refusal("detect", "in.arrow", "--repaired", "out.arrow")


def test_a_matrix_has_cells_but_no_repairs():
    X = gaussian(300)
    X[5, 2] = 999
    np.save("m.npy", X)
    assert "needs a table" in refusal("detect", "m.npy", "--repaired", "out.csv")
    for more, name in (((), 2), (("--ignore", 0), "column 2")):
        cells = pl.read_csv(run("detect", "m.npy", "--cells", "-", *more).stdout_bytes)
        assert (5, name, 999) in cells["row", "column", "value"].rows()
