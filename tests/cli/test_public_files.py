import numpy as np
import pytest
from command import RESULTS, run, scored

# Each file's label, its rows, and its identifier.
FILES = {
    "files/agaricus.libsvm": ("label", 1611, None),
    "files/catering_sale.xls": (None, 201, None),
    "files/hypothyroid.arff": ("Class", 3772, None),
    "files/lympho.mat": ("y", 148, None),
    "files/moment_gbk.csv": ("类别", 203, "序号"),
    "paper/breast-cancer-wisconsin.data": ("column_11", 699, "column_1"),
    "paper/ionosphere.data": ("column_35", 351, None),
    "paper/lymph.arff": ("class", 148, None),
    "paper/lymphography.data": ("class", 148, None),
    "paper/parkinsons.data": ("status", 195, "name"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_needs_no_option_but_its_label(public_data, folder, name):
    label, n_rows, identifier = FILES[name]
    result = run("detect", public_data / name, *(("--ignore", label) if label else ()), "-o", "out.jsonl")
    assert len((folder / "out.jsonl").read_bytes().splitlines()) == n_rows
    assert f"identifier ({identifier})" in result.stderr if identifier else "identifier" not in result.stderr


def test_the_patient_aged_455(public_data):
    rows = scored("detect", public_data / "files/hypothyroid.arff", "--ignore", "Class")
    (patient,) = rows.filter(age=455).to_dicts()
    assert patient["outlier_rank"] <= 10
    assert patient["is_outlier"]
    assert patient["reason"].startswith("age is 455")


def test_the_rare_lymph_classes_are_in_the_top_13(public_data):
    runs = (scored("detect", public_data / "paper/lymph.arff", "--ignore", "class", "--seed", n) for n in range(10))
    worst = [rows.filter(rows["class"].is_in(["normal", "fibrosis"]))["outlier_rank"].max() for rows in runs]
    assert np.median(worst) <= 13


def test_a_libsvm_label_is_no_feature(public_data, folder):
    path = public_data / "files/agaricus.libsvm"
    (folder / "relabelled.libsvm").write_text("".join(f"7{line[1:]}\n" for line in path.read_text().splitlines()))
    rows = scored("detect", path)
    assert rows.columns == ["row", *RESULTS]
    assert scored("detect", "relabelled.libsvm").equals(rows)
