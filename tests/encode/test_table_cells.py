import polars as pl

from odga.encode.schema import Schema
from odga.encode.table_cells import TableCells


def test_keys_are_the_same_for_every_spelling_and_type():
    typed = pl.DataFrame({"id": [7, 8, None, 9, 10, 11], "size": [1.5] * 6})
    written = typed.with_columns(id=pl.Series(["007", " 8.0", "n/a", "9", "+10", "11"]))
    schema = Schema.infer(typed)
    keys = TableCells(schema, typed).keys("id").tolist()
    assert TableCells(schema, written).keys("id").tolist() == keys
    assert (keys[2], len(set(keys))) == (0, 6)
