"""One row against similar ones, as the data that `templates/row_detail.js` shows."""

import math
from collections.abc import Iterator, Sequence

from odga.cells.plots import GroupPlot, Plottable
from odga.findings.causes import Entry
from odga.findings.clues import Diagnosis
from odga.write.differences import contrasted
from odga.write.html import embedded_size, shorten
from odga.write.row_plots import drawing, place_between, strip_drawing

LONGEST_REASON, _LONGEST_CELL, _LONGEST_TEXT = 300, 80, 1000
_MOST_PLOTS = 2


def row_detail(diagnosis: Diagnosis, entries: Sequence[Entry]) -> dict[str, object]:
    """The diagnosis must have been made with `compare=True`."""
    return {"reason": shorten(diagnosis.reason, LONGEST_REASON), **detail_within(diagnosis, entries, math.inf)}


def detail_within(diagnosis: Diagnosis, entries: Sequence[Entry], budget: float) -> dict[str, list[object]]:
    """All but the reason, less what does not fit into `budget` bytes."""
    detail: dict[str, list[object]] = {}
    for part, item in _items(diagnosis, entries):
        size = embedded_size(item) + (0 if part in detail else embedded_size({part: []}))
        if size <= budget:
            budget -= size
            detail.setdefault(part, []).append(item)
    return detail


def _items(diagnosis: Diagnosis, entries: Sequence[Entry]) -> Iterator[tuple[str, object]]:
    """The most telling first."""
    for entry in entries:
        if entry.value is not None and entry.suggestion is not None:
            texts = contrasted(entry.value, entry.suggestion), contrasted(entry.suggestion, entry.value)
            yield "suggestions", [shorten(entry.column or "", _LONGEST_CELL), *texts, entry.is_sure]
    if events := diagnosis.events:
        for first, *cells in [(events.n_events, *events.columns), *events.rows]:
            yield "events", [first, *(shorten(cell, _LONGEST_CELL) for cell in cells)]
    if diagnosis.peers:
        yield "peers", shorten(diagnosis.peers, LONGEST_REASON)
    plots = [clue.evidence.plot() for clue in diagnosis.main_clues if isinstance(clue.evidence, Plottable)]
    drawn = [drawing(plot) for plot in plots if not (diagnosis.strips and isinstance(plot, GroupPlot))]
    for picture in [*drawn, *(strip_drawing(strip, diagnosis.peers) for strip in diagnosis.strips)][:_MOST_PLOTS]:
        yield "plots", picture
    for column, text in diagnosis.texts:
        yield "texts", [shorten(column, _LONGEST_CELL), shorten(text, _LONGEST_TEXT)]
    for column, value, similar, numbers, share in diagnosis.comparisons:
        cells = [shorten(text, _LONGEST_CELL) for text in (column, value, similar)]
        yield "comparisons", [*cells, round(100 * share), numbers and _gauge(*numbers)]


def _gauge(value: float, low: float, high: float) -> list[int]:
    """The three numbers in percent of a line. The range takes the middle, unless the value needs the room."""
    middle, reach = low / 2 + high / 2, 3 * (high / 2 - low / 2)
    start, end = min(value, middle - reach), max(value, middle + reach)
    return [round(100 * place_between(at, start, end)) for at in (value, low, high)]
