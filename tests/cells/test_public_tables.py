"""Floors under the figures of docs/cells.md, on parts of the public tables."""

from cells import as_published, on_fixes, on_untouched, on_wrong_cells, with_slips


def test_real_errors_come_to_the_first_page(public_data):
    found = on_fixes(public_data / "fixes", every=3, most_rows=2000)
    assert found["Errors"] >= 5
    assert found["In the first 20 rows"] >= 0.6 * found["Errors"]
    assert found["Other cells changed"] <= 5


def test_untouched_tables_are_left_alone_and_their_slips_are_mended(public_data):
    paths = sorted(public_data.glob("real/*.csv.gz"))[3::50]
    untouched, slipped = on_untouched(paths), on_wrong_cells(with_slips(paths))
    assert untouched["Changed"] == 0
    assert untouched["Listed per 10,000"] < 10
    assert slipped["Precision"] > 0.85
    assert slipped["Right"] >= 0.97 * slipped["Repairs"] > 0


def test_hospital(public_data):
    found = on_wrong_cells(as_published([public_data / "pairs" / "classic" / "hospital"]))
    assert found["F1"] > 0.9
    assert found["Right"] >= 0.99 * found["Repairs"] > 200
