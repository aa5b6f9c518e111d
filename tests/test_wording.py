import pytest
from hypothesis import given
from hypothesis import strategies as st

from odga.wording import rounded_outward


@pytest.mark.parametrize(
    ("given_ends", "shown"),
    [
        ((928.45, 1083.45, 0, 9999), [928, 1084]),
        ((928.45, 1083.45, 928.45, 1083.45), [928.45, 1083.45]),
        ((-940.2, 5432.1, 0, 9000), [0, 5500]),
        ((0.29, 0.57, 0, 1), [0.29, 0.57]),
        ((6.55, 1500.5, 0, 1e6), [6.5, 1510]),
        ((123_456, 9_876_543, 0, 1e9), [120_000, 9_900_000]),
        ((7.25, 7.25, 0, 9), [7.25, 7.25]),
    ],
)
def test_ranges_are_short(given_ends, shown):
    assert rounded_outward(*given_ends).tolist() == shown


@given(st.lists(st.integers(-(10**6), 10**6), min_size=4, max_size=4), st.sampled_from([1, 100]))
def test_a_range_is_rounded_outward_and_never_past_what_occurs(numbers, unit):
    least, low, high, most = sorted(number / unit for number in numbers)
    shown_low, shown_high = rounded_outward(low, high, least, most)
    assert least <= shown_low <= low <= high <= shown_high <= most
