import pytest
from samples import orders, with_cell


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder. It holds orders.csv, in which row 17 has a wrong total."""
    monkeypatch.chdir(tmp_path)
    with_cell(orders(300), 17, "total", 9000.0).write_csv("orders.csv")
    return tmp_path
