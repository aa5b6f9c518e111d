"""One row against similar ones, as the data that `templates/row_detail.js` shows."""

import math
from collections.abc import Iterator

from odga.cells.plots import GroupPlot, Plottable
from odga.findings.clues import Diagnosis
from odga.write.html import embedded_size, shorten
from odga.write.row_plots import drawing, place_between, strip_drawing

REASON_CHARACTERS = 300
_CELL_CHARACTERS = 80
_TEXT_CHARACTERS = 1000
_MOST_PLOTS = 2


def row_detail(diagnosis: Diagnosis) -> dict[str, object]:
    """The diagnosis must have been made with `compare=True`."""
    return {"reason": shorten(diagnosis.reason, REASON_CHARACTERS), **detail_within(diagnosis, math.inf)}


def detail_within(diagnosis: Diagnosis, budget: float) -> dict[str, list[object]]:
    """All but the reason, less what does not fit into `budget` bytes."""
    detail: dict[str, list[object]] = {}
    for part, item in _items(diagnosis):
        size = embedded_size(item) + (0 if part in detail else embedded_size({part: []}))
        if size <= budget:
            budget -= size
            detail.setdefault(part, []).append(item)
    return detail


def shown_cell(text: str) -> str:
    return shorten(text, _CELL_CHARACTERS) or "(blank)"


def _items(diagnosis: Diagnosis) -> Iterator[tuple[str, object]]:
    """The most telling first."""
    for clue in diagnosis.suspect_clues:
        if clue.suggestion is not None:
            yield "suggestions", [*map(shown_cell, (clue.name, clue.value, clue.suggestion))]
    if diagnosis.peers:
        yield "peers", shorten(diagnosis.peers, REASON_CHARACTERS)
    plots = [clue.evidence.plot() for clue in diagnosis.main_clues if isinstance(clue.evidence, Plottable)]
    drawn = [drawing(plot) for plot in plots if not (diagnosis.strips and isinstance(plot, GroupPlot))]
    for picture in [*drawn, *(strip_drawing(strip, diagnosis.peers) for strip in diagnosis.strips)][:_MOST_PLOTS]:
        yield "plots", picture
    for column, text in diagnosis.texts:
        yield "texts", [shown_cell(column), shorten(text, _TEXT_CHARACTERS)]
    for column, value, similar, numbers, share in diagnosis.comparisons:
        texts = [shorten(text, _CELL_CHARACTERS) for text in (column, value, similar)]
        yield "comparisons", [*texts, round(100 * share), numbers and _gauge(*numbers)]


def _gauge(value: float, low: float, high: float) -> list[int]:
    """The three numbers in percent of a line. The range takes the middle, unless the value needs the room."""
    middle, reach = low / 2 + high / 2, 3 * (high / 2 - low / 2)
    start, end = min(value, middle - reach), max(value, middle + reach)
    return [round(100 * place_between(at, start, end)) for at in (value, low, high)]
