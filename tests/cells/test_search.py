import numpy as np
from wrong_cells import Fitted

from odga.cells.rows import CellRows
from odga.cells.search import Search


def test_rows_of_a_group_are_paired_in_the_seeds_order_whatever_the_processor():
    rng = np.random.default_rng(0)
    groups = rng.integers(1, 9, 600)
    search = Search(CellRows(Fitted({"key": [f"K{group}" for group in groups]}).cells()), {}, ["key"], rng)
    latest, expected = {}, set()
    for row in search.shuffled.tolist():
        if groups[row] in latest:
            expected.add((latest[groups[row]], row))
        latest[groups[row]] = row
    assert set(zip(*search.pairs(groups), strict=True)) == expected


def test_no_ratio_is_taken_of_dates_however_many_they_are():
    days = np.datetime64("2020-01-01") + np.random.default_rng(0).integers(900, size=(8, 300))
    fitted = Fitted({f"day {place}": own for place, own in enumerate(days)})
    scales = {each.column: each.scale for each in fitted.view.expectations if each.family == "range"}
    search = Search(CellRows(fitted.cells()), scales, list(scales), np.random.default_rng(0))
    assert [each.name for each in search.quantities] == list(scales)
