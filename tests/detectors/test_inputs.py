import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from odga import AutoODGA, InputError

GENES = [f"GENE{number}" for number in range(12)]


def annotated(values, genes=GENES):
    cells = pytest.importorskip("anndata").AnnData(values)
    cells.var_names = genes
    return cells


@pytest.fixture(scope="module")
def counts():
    values = np.random.default_rng(0).poisson(5, (300, len(GENES))).astype(np.float32)
    values[7, 3] = 900
    return values


@pytest.mark.parametrize("container", [np.asarray, sp.csr_matrix, sp.csc_matrix])
def test_anndata_has_cells_as_rows_and_genes_as_names(counts, container):
    cells = annotated(container(counts))
    model = AutoODGA().fit(cells)
    scores = model.outlier_score(cells)
    assert_array_equal(scores, AutoODGA().fit(container(counts)).outlier_score(container(counts)))
    assert model.feature_names_in_.tolist() == GENES
    assert model.reasons(cells[[7]])[0].startswith("GENE3 is 900")
    assert_allclose(model.outlier_score(cells[:, ::-1]), scores, atol=1e-4)
    with pytest.raises(InputError, match='no column "GENE0"'):
        model.outlier_score(cells[:, 1:])


@pytest.mark.parametrize("container", [np.asarray, sp.csr_matrix])
def test_anndata_on_disk(counts, container, tmp_path):
    cells = annotated(container(counts))
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed = sys.modules["anndata"].read_h5ad(tmp_path / "cells.h5ad", backed="r")
    assert_array_equal(AutoODGA().fit(backed).outlier_score(backed), AutoODGA().fit(cells).outlier_score(cells))
    backed.file.close()


def test_a_model_of_a_table_finds_its_genes_by_name(counts):
    cells = annotated(counts)
    model = AutoODGA().fit(cells.to_df())
    assert_array_equal(model.outlier_score(cells[:, ::-1]), model.outlier_score(cells.to_df()))


def test_anndata_without_values_is_refused(counts):
    cells = annotated(counts)
    cells.X = None
    with pytest.raises(InputError, match="has no X"):
        AutoODGA().fit(cells)


def test_sound_input_imports_neither_scikit_learn_nor_anndata():
    script = """
import sys, numpy, polars, scipy.sparse
from odga.detectors.inputs import rows_to_fit
for X in (numpy.eye(3), scipy.sparse.coo_array(numpy.eye(3)), polars.DataFrame(numpy.eye(3))):
    assert rows_to_fit(X, False)[0].shape == (3, 3)
assert not {"sklearn", "anndata"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_files_name_is_not_taken_for_rows(tmp_path):
    for name in ("orders.csv", tmp_path):
        with pytest.raises(InputError, match="read_table"):
            AutoODGA().fit(name)
