import pytest
from samples import orders, with_cell

from odga.encode import sampling
from odga.findings import duplicates
from odga.kernels import spill
from odga.pipeline import files, job, survey


@pytest.fixture
def large_input(tmp_path, monkeypatch):
    """Shrinks the limits until orders.csv, in the working folder, takes many batches. Its last row is wrong."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(job, "BATCH_BYTES", 50_000)
    monkeypatch.setattr(survey, "HELD_BYTES", 300_000)
    monkeypatch.setattr(survey, "SAMPLE_BYTES", 300_000)
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 600)
    monkeypatch.setattr(files, "HELD_BYTES", 100_000)
    monkeypatch.setattr(spill, "HELD_BYTES", 1000)
    monkeypatch.setattr(duplicates, "BUCKET_ROWS", 700)
    table = with_cell(orders(4000), 3999, "total", 9000.0)
    table.write_csv("orders.csv")
    return table
