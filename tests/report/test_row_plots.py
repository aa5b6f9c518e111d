import re

import pytest

from odga.cells.plots import CurvePlot, CyclePlot, GroupPlot
from odga.write.row_plots import drawing


def numbers(path):
    return [int(number) for number in re.findall(r"-?\d+", path)]


@pytest.mark.parametrize(("is_logarithmic", "median"), [(False, 41), (True, 180)])
def test_a_value_lies_beside_its_group(is_logarithmic, median):
    drawn = drawing(GroupPlot("t", 100, (1, 5, 10, 20, 30), ("100", "5", "20"), is_logarithmic))
    assert (numbers(drawn.paths["median"])[0], numbers(drawn.paths["own"])[0]) == (median, 350)
    assert [label.text for label in drawn.labels] == ["100", "usually 5 to 20"]


def test_a_collapsed_year_lies_below_its_curve():
    drawn = drawing(CurvePlot("t", 2001, 3, (2000, 2001, 2002), (50, 51, 52), (60, 61, 62), ("3", "2000", "2002")))
    x, y, _ = numbers(drawn.paths["own"])
    assert x == 180
    assert y > max(numbers(drawn.paths["band"])[1::2])


def test_an_hour_without_other_rows_is_still_marked():
    drawn = drawing(CyclePlot("t", 0, (0, 9, 9, 9), ("0:00", "", "12:00", "")))
    assert drawn.paths["band"].count("M") == 3
    assert numbers(drawn.paths["own"])[0] < numbers(drawn.paths["band"])[0]


def test_a_group_of_equal_values_can_be_drawn():
    drawn = drawing(GroupPlot("t", 5, (5,) * 5, ("5",) * 3, False))
    assert (numbers(drawn.paths["own"])[0], drawn.labels[1].text) == (180, "usually 5")
