import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from odga.parsing.levels import key_hashes, level_key, level_keys

CELLS = st.one_of(
    st.text("0019.,-+eE ", max_size=7),
    st.text("aÉ×ßЯ武’ \t\u00a0Ａ?", max_size=4),
    st.text(max_size=5),
    st.sampled_from(["NA", "2024-01-02", "2024-01-02 00:00", "0" * 70 + "7", "-0", "\u212a", "İ"]),
)


@given(st.lists(CELLS | st.none(), max_size=40))
def test_keys_in_bulk_are_those_of_single_cells(cells):
    many = cells + ["filler"] * 200
    assert level_keys(pl.Series(many, dtype=pl.String)).to_list() == [level_key(cell or "") for cell in many]


def test_hashes_never_change():
    pinned = [0, 11037621290076785993, 11139541012522131086, 0, 14655107877732749995, 0]
    assert key_hashes(pl.Series(["", "a", "2417", "", "武汉", ""])).tolist() == pinned


def test_similar_keys_have_different_hashes():
    keys = pl.Series(np.arange(200_000)).cast(pl.String)
    hashes = key_hashes(keys)
    assert len(np.unique(hashes)) == len(keys)
    assert hashes[-1] == key_hashes(keys.tail(1))[0]
