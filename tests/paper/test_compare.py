import numpy as np
import polars as pl
import pytest
import scipy.sparse as sp
from click.testing import CliRunner

from odga.cli import main
from odga.compare import CONTESTANTS, Task, compare_methods
from odga.parsing import Spelling
from odga.read import Table, read_table


@pytest.fixture
def labelled(tmp_path):
    rows = np.random.default_rng(0).normal(size=(60, 3))
    rows[:3] += 9 * np.eye(3)
    path = tmp_path / "<i>&.csv"
    pl.DataFrame(rows, ["a", "b", "c"]).with_columns(kind=pl.Series(["Bad", "bad", "worse"] + ["fine"] * 57)).write_csv(
        path
    )
    return path


def run(*arguments):
    return CliRunner().invoke(main, ["compare", *map(str, arguments)])


def test_the_command_shows_and_writes_every_method(labelled, tmp_path):
    out, report = tmp_path / "out.csv", tmp_path / "report.html"
    marks = ["--label", "Kind", "--outlier", "bad", "--outlier", "worse"]
    result = run(labelled, *marks, "--seeds", 2, "-o", out, "--report", report)
    assert result.exit_code == 0, result.output
    assert "3 of 60 rows" in result.stdout
    assert all(result.stdout.count(f"\n{method} ") == 4 for method in CONTESTANTS)
    trials = pl.read_csv(out)
    assert trials.height == 2 * len(CONTESTANTS) == 18
    best = trials.filter(method="AutoODGA").select("roc_auc", "euc", "flagged_at_full_recall", "true_negatives")
    assert best.rows() == [(1, 0, 3, 57)] * 2
    page = report.read_text(encoding="utf-8")
    assert "<i>" not in page
    assert all(f"<title>{method}</title></polyline>" in page for method in CONTESTANTS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--label", "sort", "--outlier", "bad"], 'no column "sort". It has "kind"'),
        (["--label", "kind", "--outlier", "awful"], 'It holds "Bad", "bad", "worse", "fine"'),
        (["--label", "kind", "--outlier", "bad", "--outlier", "worse", "--outlier", "fine"], "Every row"),
        (["--label", "kind", "--outlier", "bad", "--ignore", "d"], 'no column "d"'),
        (["--label", "kind", "--outlier", "bad", "-o", "out.doc"], "Cannot tell the format"),
    ],
)
def test_bad_input_gets_one_line(labelled, arguments, message):
    result = run(labelled, *arguments)
    assert result.exit_code == 2
    assert message in result.stderr.splitlines()[-1]


def test_no_role_brings_the_label_back(labelled):
    task = Task.of(read_table(labelled), "kind", ["bad"], {"KIND": "category"}, Spelling())
    assert task.data.rows.columns == ["a", "b", "c"]
    assert task.data.roles == {}


def test_the_label_of_a_matrix_file(tmp_path):
    np.savez(tmp_path / "m.npz", X=np.arange(8.0).reshape(4, 2), y=[0.0, 1, 0, 0])
    (tmp_path / "m.libsvm").write_text("-1 1:1 2:1\n+1 1:2\n-1 2:3\n-1 1:4\n")
    named = Table("m", sp.csr_array([[5.0, 0, 5], [5, 1, 5], [5, 0, 5], [5, 0, 5]]), feature_names=("a", "class", "b"))
    for table, label in [
        (read_table(tmp_path / "m.npz"), "y"),
        (read_table(tmp_path / "m.libsvm"), "label"),
        (named, "class"),
    ]:
        task = Task.of(table, label, ["1"], {}, Spelling())
        assert task.is_outlier.tolist() == [False, True, False, False]
        assert task.data.rows.shape[1] == table.data.shape[1] - (table is named)


def test_a_large_sparse_file_is_sampled_and_says_so():
    rows = sp.random_array((3000, 500), density=0.02, format="csr", rng=np.random.default_rng(0))
    table = Table("m", rows, side=pl.DataFrame({"y": np.arange(3000) % 100}))
    comparison = compare_methods(Task.of(table, "y", ["0"], {}, Spelling()).sampled(1100), 1, None, lambda _: None)
    assert (comparison.n_rows, comparison.n_outliers) == (1100, 11)
    assert "1,100 of the 3,000 rows" in comparison.notes[0]
    assert "1,024 for the one-class SVM" in comparison.notes[1]
    assert all(recalls[-1] == 1 for recalls in comparison.recalls.values())
