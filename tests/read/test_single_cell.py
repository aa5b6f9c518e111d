import gzip
import io
import pickle
import sys

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
from command import refusal
from scipy import sparse

from odga.errors import InputError
from odga.read import ReadOptions, read_batches, read_table, split

COUNTS = np.random.default_rng(0).poisson(1, (40, 4)).astype(np.float32)
BARCODES = [f"AAAC{number:02}-1" for number in range(40)]
GENES = ["CD3E", "MS4A1", "TBCE", "TBCE"]
UNIQUE_GENES = ("CD3E", "MS4A1", "TBCE", "TBCE_2")
TRANSPOSE = ReadOptions(transpose=True)


def dense(rows):
    return sparse.csr_array(rows).toarray()


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
@pytest.mark.parametrize("stored_as", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad_whole_in_batches_and_in_parts(tmp_path, stored_as):
    cells = pd.DataFrame({"type": pd.Categorical(["T", None] * 20), "depth": range(40)}, index=BARCODES)
    data = anndata.AnnData(stored_as(COUNTS), cells, pd.DataFrame(index=GENES), layers={"doubled": 2 * COUNTS})
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    batches = list(read_batches(path, batch_bytes=300))
    assert len(batches) > 1 or stored_as is sparse.csc_matrix
    parts = [part.read() for part in pickle.loads(pickle.dumps(split(path, batch_bytes=300)))]
    for tables in ([read_table(path)], batches, parts):
        np.testing.assert_array_equal(np.vstack([dense(table.data) for table in tables]), COUNTS)
        assert sparse.issparse(tables[0].data) == (stored_as is not np.asarray)
        assert tables[-1].feature_names == UNIQUE_GENES
        assert pl.concat(table.row_names for table in tables).to_list() == BARCODES
        assert pl.concat(table.side for table in tables).rows() == list(zip(["T", None] * 20, range(40), strict=True))
    np.testing.assert_array_equal(read_table(path, ReadOptions(sheet="doubled")).data, 2 * COUNTS)


def test_a_missing_extra_is_named(save, monkeypatch):
    monkeypatch.delitem(sys.modules, "odga.read.h5ad", raising=False)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"pip install .*single-cell"):
        read_table(save(b"\x89HDF\r\n\x1a\n", "cells.h5ad"))


def save_tenx(folder, prefix="", features="features", ending=".gz", barcodes=BARCODES):
    matrix = io.BytesIO()
    scipy.io.mmwrite(matrix, sparse.coo_array(COUNTS.T.astype(int)))
    files = {
        "matrix.mtx": matrix.getvalue(),
        "barcodes.tsv": "\n".join(barcodes).encode(),
        f"{features}.tsv": "".join(f"ENSG{n}\t{gene}\tGene Expression\n" for n, gene in enumerate(GENES)).encode(),
    }
    for name, content in files.items():
        (folder / f"{prefix}{name}{ending}").write_bytes(gzip.compress(content) if ending else content)
    return folder / f"{prefix}matrix.mtx{ending}"


@pytest.mark.parametrize("layout", [{}, {"features": "genes", "ending": ""}, {"prefix": "GSM12_"}])
def test_a_10x_folder_or_its_matrix_has_cells_as_rows(tmp_path, layout):
    for path in (save_tenx(tmp_path, **layout), tmp_path):
        table = read_table(path)
        np.testing.assert_array_equal(table.data.toarray(), COUNTS)
        assert (table.feature_names, table.row_names.to_list()) == (UNIQUE_GENES, BARCODES)


@pytest.mark.parametrize("features", ["GSE1_features.tsv.gz", "GSM1_features_a.tsv.gz", "elsewhere"])
def test_the_names_that_geo_gives_and_no_output_replaces_them(tmp_path, features):
    matrix = save_tenx(tmp_path).rename(tmp_path / "GSM1_matrix_a.mtx.gz")
    barcodes = (tmp_path / "barcodes.tsv.gz").rename(tmp_path / "GSM1_barcodes_a.tsv.gz")
    (tmp_path / "features.tsv.gz").rename(tmp_path / features)
    table = read_table(matrix)
    np.testing.assert_array_equal(table.data.toarray(), COUNTS)
    assert table.feature_names == (None if features == "elsewhere" else UNIQUE_GENES)
    assert all("it is the input" in refusal("detect", path, "--json", barcodes) for path in (matrix, tmp_path))


def test_10x_files_of_different_runs(tmp_path):
    with pytest.raises(InputError, match="39 barcodes"):
        read_table(save_tenx(tmp_path, barcodes=BARCODES[1:]))


def test_transposing_a_matrix_exchanges_its_names(tmp_path):
    table = read_table(save_tenx(tmp_path), TRANSPOSE)
    np.testing.assert_array_equal(table.data.toarray(), COUNTS.T)
    assert (list(table.feature_names), tuple(table.row_names)) == (BARCODES, UNIQUE_GENES)


def test_transposing_keeps_the_labels_of_the_new_rows(tmp_path):
    scipy.io.savemat(tmp_path / "t.mat", {"X": COUNTS.T, "y": np.arange(40)})
    (table,) = read_batches(tmp_path / "t.mat", TRANSPOSE, batch_bytes=50)
    np.testing.assert_array_equal(table.data, COUNTS)
    assert table.side["y"].to_list() == list(range(40))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("who,Ann,Ann\nage,31,45\nkg,60.5,70\n", {"who": ["Ann", "Ann"], "age": ["31", "45"], "kg": ["60.5", "70"]}),
        (",s1,s2\n7157,3,4\n672,5,1\n", {"name": ["s1", "s2"], "7157": ["3", "4"], "672": ["5", "1"]}),
        ("age,31,45\nkg,60.5,70\n", {"age": ["31", "45"], "kg": ["60.5", "70"]}),
        ("s1,s2\n3,4\n1,6\n", {"name": ["s1", "s2"], "column_2": ["3", "4"], "column_3": ["1", "6"]}),
        ("5,2,9\n4,7,1\n", {"column_1": ["5", "2", "9"], "column_2": ["4", "7", "1"]}),
    ],
)
def test_transposing_a_table(save, text, expected):
    (part,) = split(save(text), TRANSPOSE, batch_bytes=10)
    table = part.read()
    assert table.data.to_dict(as_series=False) == expected
    assert (table.lines, table.dialect) == (None, None)


@pytest.mark.parametrize("title", ["", "Trial 7\n\n"])
def test_every_line_of_a_table_on_its_side_becomes_a_column(save, title):
    lines = ["arm,a,a,b", "who,Ann,Bob,Cy", "unit,kg,kg,kg", "x,1,5,3", "y,2,2,8", "z,1,1,1", "Total,4,8,12"]
    table = read_table(save(title + "\n".join(lines)), TRANSPOSE)
    assert [",".join([column.name, *column]) for column in table.data] == lines


def test_transposing_keeps_numbers_typed(tmp_path):
    pl.DataFrame({"gene": ["a", "b"], "s1": [1, 2], "s2": [0.5, None]}).write_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet", TRANSPOSE).data.rows() == [("s1", 1.0, 2.0), ("s2", 0.5, None)]
