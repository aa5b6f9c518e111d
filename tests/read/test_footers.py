from datetime import date

import polars as pl
import pytest
import xlsxwriter

from odga.read import ReadOptions, read_table

SALES = "firm;units;revenue\nShell;3;1.200,50\nEni;5;900,25\nBP;4;1.000\n"


@pytest.mark.parametrize(
    "footer",
    [
        "Total;12;3.100,75",
        "Summe:;;3.100,75",
        "Grand Total;99;3.101",
        "Total (3 firms);12;",
        "合 计;12;3.100,75",
        "Total;12;3.100,75\nAverage;4;1.033,58\n\nConfidential",
        "Source: the 2020 census",
        "* estimated",
        "```",
        "(3 rows affected)",
    ],
)
def test_totals_and_notes_are_skipped_unless_the_header_is_given(save, footer):
    path, n_footers = save(f"{SALES}{footer}\n"), len(list(filter(None, footer.splitlines())))
    table = read_table(path)
    assert table.data["firm"].to_list() == ["Shell", "Eni", "BP"]
    assert table.notes[-1].startswith(f"Skipped {n_footers} row")
    assert read_table(path, ReadOptions(header=1)).n_rows == 3 + n_footers


@pytest.mark.parametrize("rows", ["Total;6;1.100,00", "Repsol", "Total Fitness;;900", "Total;1;2\nEni;2;3\nTotal;;5"])
def test_a_row_that_may_be_data_is_kept_and_noted(save, rows):
    table = read_table(save(f"{SALES}{rows}\n"))
    assert table.n_rows == 3 + len(rows.splitlines())
    assert table.notes[-1].endswith("It was kept as data.")


def test_a_sheet_with_merged_cells_and_a_total_reads_as_the_plain_table(tmp_path):
    days = [date(2024, 1, day) for day in range(1, 5)]
    with xlsxwriter.Workbook(tmp_path / "sales.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:D2", "Sales")
        sheet.write_row("B3", ["day", "region", "units"])
        sheet.write_column("B4", [*days, "Total"])
        sheet.merge_range("C4:C6", "North")
        sheet.write("C7", "South")
        sheet.write_column("D4", [3, 5, 4, 8, 20])
    expected = pl.DataFrame({"day": days, "region": ["North"] * 3 + ["South"], "units": [3, 5, 4, 8]})
    table = read_table(tmp_path / "sales.xlsx")
    assert table.data.equals(expected)
    assert "Filled 2 merged cells with the value above." in table.notes
