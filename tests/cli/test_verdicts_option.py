"""`--verdicts`. In orders.csv, row 17 has a wrong total."""

from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
import scipy.sparse as sp
from command import refusal, run, scored
from samples import gaussian, orders, with_cell

import odga


def with_verdicts(output, verdicts, name="verdict"):
    return output.with_columns(pl.Series(name, [verdicts.get(row) for row in range(output.height)], pl.String))


def own_verdicts(output):
    """The rows whose own verdict the model knows to be "outlier"."""
    return output["reason"].str.ends_with("Your verdict on this row: outlier").arg_true().to_list()


@pytest.mark.parametrize(("real", "fine"), [("Outlier", "FINE"), (" yes", "No "), ("TRUE", "false"), ("1.0", "0")])
def test_a_sorted_and_filtered_sheet(real, fine):
    output = scored("detect", "orders.csv")
    with_verdicts(output, {17: fine, 5: real, 6: " "}, "Verdict")[:40].sort("weight").write_csv("judged.csv")
    again = scored("detect", "orders.csv", "--verdicts", "judged.csv")
    assert output["is_outlier"][[5, 17]].to_list() == [False, True]
    assert again["is_outlier"][[5, 17]].to_list() == [True, False]


def test_a_workbook_and_a_saved_model():
    run("detect", "orders.csv", "-o", "out.xlsx", "--save", "model.odga")
    book = openpyxl.load_workbook("out.xlsx")
    sheet, column = book.active, book.active.max_column + 1
    for row, cell in ((1, "verdict"), (2 + 5, True), (2 + 17, 0)):
        sheet.cell(row, column, cell)
    book.save("out.xlsx")
    output = scored("score", "model.odga", "orders.csv", "--verdicts", "out.xlsx")
    assert (own_verdicts(output), output["is_outlier"][17]) == ([5], False)


@pytest.mark.parametrize(("separator", "moment"), [(",", "%-m/%-d/%Y %-H:%M"), (";", "%d.%m.%Y %H:%M")])
def test_rows_are_found_after_excel_has_respelt_them(separator, moment):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "id": [f"{row:07}" for row in rng.permutation(300)],
            "card": [str(4 * 10**15 + 7919 * row) for row in range(300)],
            "at": np.datetime64("2025-03-01", "ms") + (1000 * rng.integers(10 * 86_400, size=300)).astype("m8[ms]"),
            "ratio": rng.normal(1e-4, 1e-5, 300),
            "kind": rng.choice(["=a", "-b"], 300),
        }
    )
    table.write_csv("t.csv")
    run("detect", "t.csv", "-o", "out.csv")
    sheet = with_verdicts(pl.read_csv("out.csv", try_parse_dates=True), {5: "yes", 80: "yes"}).drop_nulls("verdict")
    sheet.with_columns(
        pl.col("card").map_elements(lambda card: f"{card:.5E}", pl.String), pl.col("ratio").round_sig_figs(6)
    ).write_csv("judged.csv", separator=separator, decimal_comma=separator == ";", datetime_format=moment)
    assert own_verdicts(scored("detect", "t.csv", "--verdicts", "judged.csv")) == [5, 80]


def test_last_months_verdicts_hold_for_this_month():
    with_verdicts(scored("detect", "orders.csv", "--save", "model.odga"), {17: "fine"}).write_csv("judged.csv")
    february = orders(300, seed=1)
    february = pl.concat([pl.read_csv("orders.csv", try_parse_dates=True)[[17, 17]], february])
    february.with_columns(total=february["total"].scatter([0, 1], [9100, 900_000])).write_csv("february.csv")
    assert scored("score", "model.odga", "february.csv")["is_outlier"][:2].all()
    output = scored("score", "model.odga", "february.csv", "--verdicts", "judged.csv")
    assert output["is_outlier"][:2].to_list() == [False, True]


def test_the_sheet_itself_as_input_scores_neither_results_nor_verdicts():
    with_verdicts(scored("detect", "orders.csv"), {17: "fine", 5: "outlier"}).write_csv("judged.csv")
    expected = scored("detect", "orders.csv", "--verdicts", "judged.csv")
    output = scored("detect", "judged.csv", "--verdicts", "judged.csv", "--save", "model.odga")
    assert output["outlier_score"].to_list() == expected["outlier_score"].to_list()
    assert odga.load("model.odga").roles_["verdict"] == "ignore"


def test_data_with_columns_named_verdict_and_reason():
    orders(300).rename({"country": "verdict", "currency": "reason"}).write_csv("cases.csv")
    text = with_verdicts(scored("detect", "cases.csv"), {5: "yes"}, "mine").write_csv()
    Path("judged.csv").write_text(text.replace("mine", "verdict", 1))
    assert own_verdicts(scored("detect", "cases.csv", "--verdicts", "judged.csv")) == [5]


def test_a_matrix_goes_by_row_numbers_and_refuses_those_of_another():
    X = gaussian(400)
    X[:4] += 15 * np.eye(4, 5)
    sp.save_npz("a.npz", sp.csr_array(X))
    sp.save_npz("b.npz", sp.csr_array(X[::-1]))
    sheet = with_verdicts(scored("detect", "a.npz"), {1: "fine", 50: "outlier"}).reverse()
    sheet.write_csv("judged.csv")
    assert scored("detect", "a.npz", "--verdicts", "judged.csv")["is_outlier"][[0, 1, 50]].to_list() == [1, 0, 1]
    assert "another matrix" in refusal("detect", "b.npz", "--verdicts", "judged.csv")
    sheet.with_columns(pl.col("row") + 350).write_csv("judged.csv")
    assert "from 0 to 399" in refusal("detect", "a.npz", "--verdicts", "judged.csv")


def test_faults_name_their_place():
    output = scored("detect", "orders.csv")

    def refused(sheet, source="orders.csv"):
        sheet.write_csv("judged.csv")
        return refusal("detect", source, "--verdicts", "judged.csv")

    assert 'judged.csv, line 11: "maybe" in column "verdict"' in refused(with_verdicts(output, {3: "no", 9: "maybe"}))
    assert 'judged.csv has no column "verdict"' in refused(output)
    assert 'judged.csv has no column "total"' in refused(with_verdicts(output, {3: "no"}).drop("total"))
    assert "--ignore verdict" in refused(with_verdicts(orders(300), {3: "no", 4: "yes"}), "judged.csv")


@pytest.mark.parametrize("dropped", [(), ("order id",), ("outlier_score", "outlier_rank")])
def test_a_verdict_on_a_corrected_row_is_on_the_row_as_it_was(dropped):
    pl.read_csv("orders.csv").drop(dropped, strict=False).write_csv("orders.csv")
    sheet = with_verdicts(scored("detect", "orders.csv"), {17: "outlier", 40: "outlier"}).drop(dropped, strict=False)
    with_cell(sheet, 17, "total", orders(300)["total"][17]).reverse().write_csv("judged.csv")
    assert own_verdicts(scored("detect", "orders.csv", "--verdicts", "judged.csv")) == [17, 40]


def test_a_corrected_row_of_another_file_teaches_nothing():
    sheet = with_verdicts(scored("detect", "orders.csv"), {17: "outlier"})
    with_cell(sheet, 17, "total", orders(300)["total"][17]).write_csv("judged.csv")
    orders(300, seed=1).write_csv("march.csv")
    assert "Left out 1 verdict" in run("detect", "march.csv", "--verdicts", "judged.csv").stderr
    assert scored("detect", "march.csv", "--verdicts", "judged.csv").equals(scored("detect", "march.csv"))


def test_a_verdict_on_a_row_that_the_input_has_mended_flags_no_clean_row():
    with_verdicts(scored("detect", "orders.csv"), {17: "outlier"}).write_csv("judged.csv")
    with_cell(pl.read_csv("orders.csv"), 17, "total", orders(300)["total"][17]).write_csv("mended.csv")
    plain, taught = scored("detect", "mended.csv"), scored("detect", "mended.csv", "--verdicts", "judged.csv")
    assert not taught["is_outlier"][17]
    assert taught["is_outlier"].sum() <= plain["is_outlier"].sum() + 1
