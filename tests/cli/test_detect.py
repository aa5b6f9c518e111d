from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
import scipy.sparse as sp
from command import RESULTS, invoke, refusal, run, scored
from samples import gaussian, orders
from scipy.io import mmwrite, savemat
from sklearn.datasets import dump_svmlight_file

import odga
from odga.cli.demo_orders import orders_with_errors
from odga.cli.method_options import METHOD_NAMES
from odga.detectors.catalogue import METHODS
from odga.pipeline import files, findings_of
from odga.write.summary import headline


def test_results_go_to_standard_output_and_guesses_to_standard_error():
    result = run("detect", "orders.csv", "--top", 3, "--contamination", "0.3%")
    lines = result.stdout.splitlines()
    first = next(place for place, line in enumerate(lines) if line.startswith("Rank")) + 1
    assert lines[0].startswith("1 of 300 rows")
    assert "finding" in lines[2]
    assert lines[first].split()[:2] == ["1", "17"]
    assert "order id SECRET-0-000017: total is 9000" in lines[first]
    assert sum("SECRET" in line for line in lines) == 3
    assert "Row 0 is the first row" in result.stdout
    assert max(map(len, lines[first - 1 :])) <= 80
    assert "Not scored: identifier (order id)." in result.stderr


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_scores_and_flags_are_the_librarys(method):
    table = pl.read_csv("orders.csv")
    model = METHODS[method](random_state=3).fit(table)
    rows = scored("detect", "orders.csv", "--method", method, "--seed", 3)
    assert rows.columns == table.columns + RESULTS
    np.testing.assert_array_equal(rows["outlier_score"], model.outlier_score(table))
    np.testing.assert_array_equal(rows["is_outlier"], model.predict(table) == -1)
    assert (rows["reason"].is_not_null() == rows["is_outlier"]).all()


def test_every_method_is_offered():
    assert set(METHOD_NAMES) == set(METHODS)


def test_a_table_in_memory_has_the_findings_of_its_file():
    table = pl.read_csv("orders.csv")
    findings = findings_of(odga.AutoODGA().fit(table), table.to_pandas())
    assert headline(findings) in run("detect", "orders.csv").stdout
    assert [row.row for row in findings.strangest[:5]] == scored("detect", "orders.csv")["outlier_rank"].arg_sort()[
        :5
    ].to_list()
    assert sorted(findings.row_map.rows) == list(range(300))


def test_a_small_file_is_read_once(monkeypatch):
    opened, read = [], files.read_batches
    monkeypatch.setattr(files, "read_batches", lambda path, *rest: opened.append(path) or read(path, *rest))
    run("detect", "orders.csv", "-o", "out.csv", "--report", "report.html")
    assert opened == ["orders.csv"]
    assert "SECRET-0-000017" in Path("report.html").read_text()


def test_equal_scores_are_ranked_in_input_order():
    np.save("twice.npy", np.tile(gaussian(100), (2, 1)))
    rows = scored("detect", "twice.npy")
    assert rows.columns == ["row", *RESULTS]
    assert rows["row"].to_list() == list(range(200))
    assert rows.sort("outlier_score", "row", descending=[True, False])["outlier_rank"].to_list() == list(range(1, 201))


@pytest.mark.parametrize(("given", "flagged"), [("auto", 1), ("0", 0), ("0.1", 30), ("5%", 15)])
def test_contamination(given, flagged):
    # Rows with the same note would tie.
    assert scored("detect", "orders.csv", "--ignore", "note", "--contamination", given)["is_outlier"].sum() == flagged


def test_ignored_columns_and_given_roles():
    result = run("detect", "orders.csv", "--ignore", "total", "--role", "quantity=category")
    assert "ignored (total)" in result.stderr
    assert "category (country, currency, quantity)" in result.stderr
    assert "total" not in result.stdout


def test_reading_options_are_passed_on():
    lines = [f"{number:.1f}".replace(".", ",") + ":да" for number in [*gaussian(50, 1).ravel(), 99]]
    Path("odd.txt").write_bytes("\n".join(lines).encode("cp1251"))
    options = ("--encoding", "cp1251", "--separator", ":", "--header", 0, "--format", "csv", "--decimal", ",")
    assert scored("detect", "odd.txt", *options).row(50)[:2] == ("99,0", "да")


def test_earlier_results_do_not_change_the_scores():
    run("detect", "orders.csv", "-o", "first.csv")
    run("detect", "first.csv", "-o", "second.csv")
    assert scored("detect", "second.csv")[RESULTS].equals(scored("detect", "orders.csv")[RESULTS])


def test_standard_input():
    assert scored("detect", "-", input=Path("orders.csv").read_bytes()).equals(scored("detect", "orders.csv"))


def test_every_table_format_gives_the_same_scores():
    table = pl.read_csv("orders.csv", try_parse_dates=True)
    table.write_parquet("orders.parquet")
    table.write_ipc("orders.arrow")
    table.write_ndjson("orders.jsonl")
    table.write_excel("orders.xlsx")
    table.to_pandas().to_csv("orders.tsv.gz", sep="\t", index=False)
    table.write_csv("german.csv", separator=";", decimal_comma=True, date_format="%d.%m.%Y")
    expected = scored("detect", "orders.csv")["outlier_score"]
    for path in Path().iterdir():
        assert scored("detect", path)["outlier_score"].equals(expected), path


def test_every_matrix_format_gives_the_same_scores():
    X = gaussian(200).round(3)
    np.save("m.npy", X)
    sp.save_npz("m.npz", sp.csr_array(X))
    savemat("m.mat", {"X": X, "y": np.ones(200)})
    mmwrite("m.mtx", sp.coo_array(X))
    dump_svmlight_file(X, np.ones(200), "m.libsvm")
    for path in Path().glob("m.*"):
        np.testing.assert_allclose(
            scored("detect", path)["outlier_score"], odga.AutoODGA().fit(X).outlier_score(X), atol=1e-4
        )


def test_a_column_of_a_dense_matrix_can_be_ignored():
    X = gaussian(200)
    X[5, 4] = 99
    np.savez("m.npz", X=X, y=np.ones(200))
    assert "column 4 is 99" in run("detect", "m.npz", "--ignore", "y").stdout
    rows = scored("detect", "m.npz", "--ignore", 4, "--save", "m.odga")
    np.testing.assert_allclose(rows["outlier_score"], odga.AutoODGA().fit(X[:, :4]).outlier_score(X[:, :4]))
    assert scored("score", "m.odga", "m.npz").equals(rows)
    assert "columns 0 to 4" in refusal("detect", "m.npz", "--ignore", "label")
    sp.save_npz("sparse.npz", sp.csr_array(X))
    assert "sparse matrix" in refusal("detect", "sparse.npz", "--ignore", 4)


def test_the_users_values_are_kept():
    cells = ["007", "12345678901234567890", "Ünïcödé 中文", "=1+1", "1.50", "-3", "1e5"]
    table = orders(70).with_columns(kept=pl.Series(cells * 10), reason=pl.lit("mine"))
    table.write_csv("in.csv")
    for name in ("out.csv", "out.parquet", "out.jsonl", "out.xlsx"):
        run("detect", "in.csv", "-o", name)
    written = pl.read_csv("out.csv", infer_schema=False)
    assert written.columns == [*table.columns[:-1], "reason_input", *RESULTS]
    assert written["kept"][:7].to_list() == [cell.replace("=", "'=") for cell in cells]
    assert (
        pl.read_parquet("out.parquet")["kept"][:7].to_list()
        == pl.read_ndjson("out.jsonl")["kept"][:7].to_list()
        == cells
    )
    sheet = openpyxl.load_workbook("out.xlsx").active["J"][1:8]
    assert [cell.value for cell in sheet] == [*cells[:4], 1.5, -3, "1e5"]
    assert (sheet[3].data_type, sheet[4].number_format) == ("s", "0.00")


def test_a_thousands_point_does_not_become_a_decimal_point_in_a_workbook():
    Path("in.csv").write_text("a;b\n" + "".join(f"1.{n:03};{n},5\n" for n in range(100, 400, 7)))
    run("detect", "in.csv", "-o", "out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["A2"].value == "1.100"


def test_several_files_are_one_table():
    table = pl.read_csv("orders.csv")
    table[:10].write_csv("a.csv")
    table[10:].select(reversed(table.columns)).rename({"total": "Total"}).write_parquet("b.parquet")
    assert scored("detect", "a.csv", "b.parquet").equals(scored("detect", "orders.csv"))
    assert "row 7 of b.parquet" in " ".join(run("detect", "a.csv", "b.parquet").stdout.split())


def test_files_that_are_not_one_table_are_refused():
    table = pl.read_csv("orders.csv")
    table.drop("weight").write_csv("narrow.csv")
    table.write_csv("german.csv", separator=";", decimal_comma=True)
    np.save("5.npy", gaussian(50, 5))
    np.save("6.npy", gaussian(50, 6))
    for pair in (("orders.csv", "narrow.csv"), ("narrow.csv", "orders.csv")):
        assert 'narrow.csv has no column "weight", which orders.csv has' in refusal("detect", *pair)
    assert "german.csv has decimal commas" in refusal("detect", "orders.csv", "german.csv")
    assert "5.npy is a matrix" in refusal("detect", "orders.csv", "5.npy")
    assert "5.npy has 5 columns, but 6.npy has 6" in refusal("detect", "6.npy", "5.npy")


def test_libsvm_files_of_different_widths_are_padded():
    Path("a.libsvm").write_text("".join(f"0 1:{value}\n" for value in gaussian(60, 1).ravel()))
    Path("b.libsvm").write_text("1 1:0.5 5000000000:1\n")
    assert "column 5000000000" in scored("detect", "a.libsvm", "b.libsvm", "--contamination", 0.02)["reason"][60]


@pytest.mark.parametrize("content", ["a,b\n1,2\n", "a,b\n1,2\n3,5\n", "a,b\n" + "1,1\n" * 30])
def test_tiny_and_constant_files(content):
    Path("tiny.csv").write_text(content)
    assert run("detect", "tiny.csv", "--report", "report.html", "--top", 0).stdout.startswith("No outliers")


def test_demo():
    result = run("demo", "-o", "demo.csv", "--report", "demo.html")
    rows = pl.read_csv("demo.csv")
    found = rows.filter(pl.col("outlier_rank") <= 10, diagnosis="malignant").height
    assert found >= 4
    assert "within diagnosis" not in result.stderr
    assert f"Malignant among the 10 strangest: {found}." in result.stderr
    assert Path("demo.html").exists()


def test_the_demos_orders_have_their_errors_found():
    assert "Another orders.csv is here already" in refusal("demo", "orders")
    assert pl.read_csv("orders.csv").height == 300
    Path("orders.csv").unlink()
    said = run("demo", "orders", "--cells", "cells.csv").stderr
    assert "made-up" in said
    assert said.count(", found") == 7
    assert set(pl.read_csv("cells.csv")["row"]) == set(orders_with_errors()[1])
    assert 'product has typing errors: "Keybaord" -> "Keyboard" (row 695)' in run("demo", "orders").stdout


def test_a_threshold_at_the_highest_score_is_not_shown():
    assert "marks a score" in run("detect", "orders.csv").stdout
    assert "marks a score" not in run("detect", "orders.csv", "--contamination", 0).stdout


@pytest.mark.parametrize("arguments", [[""], ["orders.csv", "--verdicts", ""]])
def test_an_empty_file_name(arguments):
    assert refusal("detect", *arguments) == "odga: A file's name is empty."


def test_columns_of_every_type_reach_every_output():
    table = orders(80).with_columns(
        tags=pl.concat_list("quantity", "quantity"),
        record=pl.struct("country", "weight"),
        kind=pl.col("country").cast(pl.Categorical),
        amount=pl.col("total").cast(pl.Decimal(10, 2)),
        raw=pl.col("order id").cast(pl.Binary),
        nothing=None,
    )
    table.write_parquet("a.parquet")
    table[:2].write_parquet("b.parquet")
    outputs = ("-o", "o.csv", "--cells", "c.xlsx", "--repaired", "r.parquet", "--json", "s.json", "--report", "r.html")
    assert "2 rows repeat an earlier row exactly" in run("detect", "a.parquet", "b.parquet", *outputs).stdout
    assert pl.read_parquet("r.parquet").equals(pl.concat([table, table[:2]]))


def test_help_and_version():
    assert "detect" in invoke().stdout
    assert run("--version").stdout.startswith("odga ")


def test_a_report_does_not_show_the_folder_of_its_files(tmp_path):
    files = [tmp_path / "private" / month / "orders.csv" for month in ("february", "march")]
    for seed, file in enumerate(files):
        file.parent.mkdir(parents=True)
        orders(100, seed).write_csv(file)
    run("detect", *files, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "private" not in page
    assert "march/orders.csv" in page


def test_a_comparison_does_not_show_the_folder_of_its_file(tmp_path):
    orders(60).with_columns(bad=pl.int_range(60) < 3).write_csv("labelled.csv")
    run("compare", tmp_path / "labelled.csv", "--label", "bad", "--outlier", "true", "--seeds", 1, "--report", "c.html")
    assert "Methods compared on labelled.csv" in Path("c.html").read_text(encoding="utf-8")


def test_on_windows_only_names_of_files_are_expanded(monkeypatch):
    monkeypatch.setattr("odga.cli.options._SHELL_EXPANDS", False)
    for month in (1, 2):
        orders(50, month).write_csv(f"[past]{month}.csv")
    assert len(scored("detect", "[past]*.csv")) == 100


def test_decimals_of_any_two_scales_are_joined_exactly():
    for name, cells, scale in (("a", ["0.125", "0.5"] * 20, 36), ("b", ["5000.5"], 1)):
        pl.DataFrame({"x": pl.Series(cells).cast(pl.Decimal(38, scale))}).write_parquet(f"{name}.parquet")
    assert scored("detect", "a.parquet", "b.parquet")["x"][-3:].to_list() == [0.125, 0.5, 5000.5]


def test_a_row_is_named_by_its_code_and_not_by_its_web_address():
    codes = [f"Q-{row:04}" for row in range(300)]
    depths = np.r_[900, np.random.default_rng(0).normal(10, 2, 299)].round(1)
    links = [f"https://example.org/{code}" for code in codes]
    pl.DataFrame({"url": links, "code": codes, "depth": depths}).write_csv("quakes.csv")
    assert " code Q-0000: depth is" in (shown := run("detect", "quakes.csv").stdout)
    assert "https" not in shown
