from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command import RESULTS, refusal, run, scored
from samples import gaussian, orders, with_cell, word_counts
from sklearn.datasets import dump_svmlight_file

import odga


@pytest.fixture
def march():
    """Next month's table, beside a model of this month's."""
    run("detect", "orders.csv", "--save", "orders.odga")
    table = with_cell(orders(200, seed=1), 5, "weight", 200.0)
    table.write_csv("march.csv")
    return table


def test_a_saved_model_repeats_the_run_that_made_it():
    rows = scored("detect", "orders.csv", "--contamination", 0.1, "--save", "orders.odga")
    assert scored("score", "orders.odga", "orders.csv").equals(rows)
    assert odga.load("orders.odga").contamination == 0.1


def test_order_extra_columns_and_spelling_change_nothing(march):
    expected = scored("score", "orders.odga", "march.csv")
    assert expected["reason"][5].startswith("weight is 200")
    other = march.select(reversed(march.columns)).drop("order id").with_columns(extra=1)
    other.write_csv("other.csv", separator=";", decimal_comma=True, date_format="%d/%m/%Y")
    assert scored("score", "orders.odga", "other.csv")[RESULTS[:3]].equals(expected[RESULTS[:3]])


def test_a_missing_column_is_named(march):
    march.rename({"total": "Total (EUR)"}).write_csv("march.csv")
    assert refusal("score", "orders.odga", "march.csv") == (
        'odga: march.csv has no column "total", which the model needs. Did you mean "Total (EUR)"?'
    )


def test_a_shifted_column_is_pointed_out(march):
    assert "shifted" not in run("score", "orders.odga", "march.csv").stdout
    march.with_columns(pl.col("weight") * 1000).write_csv("grams.csv")
    assert "weight has shifted as a whole" in run("score", "orders.odga", "grams.csv", "--report", "r.html").stdout
    assert "weight has shifted as a whole" in Path("r.html").read_text()


@pytest.mark.usefixtures("march")
def test_the_model_is_never_replaced_and_must_be_one():
    assert "it is the input" in refusal("score", "orders.odga", "march.csv", "--report", "orders.odga")
    assert "not an odga model" in refusal("score", "march.csv", "orders.odga")


@pytest.mark.parametrize("method", ["auto", "kmeans"])
@pytest.mark.parametrize("X", [gaussian(200).round(3), word_counts(200).toarray()], ids=["cells", "words"])
def test_libsvm_may_be_narrower_or_wider_than_the_model(X, method):
    dump_svmlight_file(X, np.zeros(200), "fit.libsvm")
    run("detect", "fit.libsvm", "--method", method, "--save", "m.odga")
    Path("narrow.libsvm").write_text("0 0:1 1:1\n")
    Path("wide.libsvm").write_text("0 0:1 1:1\n0 0:1 1:1 5000000000:9 5000000001:9\n")
    (plain,) = scored("score", "m.odga", "narrow.libsvm")["outlier_score"]
    same, unseen = scored("score", "m.odga", "wide.libsvm", "--report", "r.html")["outlier_score"]
    assert plain == pytest.approx(same, abs=1e-6)
    assert same < unseen


def test_a_matrix_of_another_width_is_refused():
    np.save("5.npy", gaussian(50, 5))
    np.save("6.npy", gaussian(50, 6))
    run("detect", "5.npy", "--save", "m.odga")
    assert "6.npy has 6 columns, but the model was fitted on 5" in refusal("score", "m.odga", "6.npy")


def test_sparse_arff_columns_go_by_name():
    table = with_cell(pl.DataFrame(gaussian(100, 3), ["a", "b", "c"]), 9, "b", 50.0)

    def write(path, *names):
        header = "".join(f"@attribute {name} numeric\n" for name in names)
        rows = (", ".join(f"{index} {cell}" for index, cell in enumerate(row)) for row in table[list(names)].rows())
        Path(path).write_text(f"@relation r\n{header}@data\n" + "".join(f"{{{row}}}\n" for row in rows))
        return path

    rows = scored("detect", write("abc.arff", "a", "b", "c"), "--save", "m.odga")
    assert rows["reason"][9].startswith("b is 50")
    assert scored("score", "m.odga", write("cab.arff", "c", "a", "b")).equals(rows)
    assert 'ab.arff has no column "c"' in refusal("score", "m.odga", write("ab.arff", "a", "b"))
