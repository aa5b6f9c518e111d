"""What a cell may have been: every slip run backward, and what the expectations name. All are tried in its row."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.expectation import ODD, USUAL
from odga.cells.hearing import Hearing, Numbers, cost_of
from odga.cells.rows import Values, text_hashes
from odga.cells.scale import FEW_VALUES, has_decimals
from odga.cells.slips import NUMBER_SLIPS, TEXT_SLIPS, Cell, is_code
from odga.cells.style import Style
from odga.kernels.matrix import Array

BLANK = "code"  # the source of a proposal to leave the cell blank
_NAMING = "spelling", "word", "follows", "formula", "others"
SOURCES = (*TEXT_SLIPS, BLANK, *_NAMING, *NUMBER_SLIPS)  # Of equally good proposals, the earlier one stands.


class Options(NamedTuple):
    """Values to try, all of one source."""

    source: str
    cells: Array
    values: Array | pl.Series
    variety: int = 1  # Among many variants, one fits by chance.


class Proposals(NamedTuple):
    """The best for each cell."""

    sources: list[str | None]
    texts: list[str | None]
    is_settled: Array  # witnesses by cells: whether each is content with it
    facts: Numbers


def propose(hearing: Hearing, style: Style) -> Proposals:
    rows, name, n = hearing.rows, hearing.column, len(hearing.rows)
    options = [each for each in _options(hearing, style) if len(each.cells)]
    if not options:
        return Proposals([None] * n, [None] * n, np.zeros((len(hearing.witnesses), n), bool), {})
    cells = np.concatenate([each.cells for each in options])
    sources, variety = np.repeat(
        [[SOURCES.index(each.source), each.variety] for each in options], [len(each.cells) for each in options], 0
    ).T
    tried = _values(hearing, options)
    trial = rows.at(cells, {name: tried})
    is_number = sources >= SOURCES.index(next(iter(NUMBER_SLIPS)))
    before, after = hearing.misfits, np.array([each.read(trial).misfit for each in hearing.witnesses], np.float64)
    costs = cost_of(after) + np.log(variety)
    identities = trial.keys(name) if rows.is_measured(name) else text_hashes(tried.texts)
    order = np.lexsort((sources, costs.round(7), cells))
    best = np.full(n, -1)
    best[cells[order[::-1]]] = order[::-1]
    is_same = identities == identities[best[cells]]
    runner_up, settled = np.full(n, np.inf), after[:, best] <= USUAL
    np.minimum.at(runner_up, cells[~is_same], costs[~is_same])
    in_row = np.array([witness.looks_at_row for witness in hearing.witnesses])
    mended = settled & ~(before <= USUAL)
    facts = {
        "source": sources[best],
        "gain": cost_of(before) - costs[best],
        "lead": np.minimum(runner_up - costs[best], 1e100),
        "worst": np.fmax.reduce(after[:, best]),
        "worst in row": np.fmax.reduce(after[in_row][:, best], initial=-1),
        "worst in column": np.fmax.reduce(after[~in_row][:, best], initial=-1),
        "mended in row": mended[in_row].sum(axis=0),
        "mended in column": mended[~in_row].sum(axis=0),
        "left objecting": np.sum(after[:, best] > ODD, axis=0),
        "named by": np.bincount(cells, is_same & ~is_number & (sources > SOURCES.index(BLANK)), n),
        "slips": np.bincount(
            cells, is_same & (is_number | (sources <= SOURCES.index("word")) & (sources != SOURCES.index(BLANK))), n
        ),
        "variety": variety[best],
    }
    found = {f"proposal: {fact}": np.where(best < 0, np.nan, values) for fact, values in facts.items()}
    for simple in ("point", "sign"):
        gains = np.full(n, np.nan)
        own = sources == SOURCES.index(simple)
        np.fmax.at(gains, cells[own], cost_of(before)[cells[own]] - costs[own])
        found[f"proposal: gain of {simple}"] = gains
    texts = tried.texts[best].to_list()
    numeric = np.flatnonzero(~tried.is_new_text[best])
    for cell, text in zip(
        numeric.tolist(), style.written(tried.numbers[best[numeric]], rows.column(name)), strict=True
    ):
        texts[cell] = text
    chosen = [SOURCES[source] if place >= 0 else None for source, place in zip(sources[best], best, strict=True)]
    return Proposals(
        chosen, [source and text for source, text in zip(chosen, texts, strict=True)], settled & (best >= 0), found
    )


def _options(hearing: Hearing, style: Style) -> Iterator[Options]:
    rows, name, column = hearing.rows, hearing.column, hearing.rows.column(hearing.column)
    texts, numbers = rows.texts(name), rows.numbers(name) if rows.is_measured(name) else None
    for witness, reading in zip(hearing.witnesses, hearing.readings, strict=True):
        if witness.family in _NAMING and reading.proposal:
            values = reading.proposal()
            is_new = (
                (values != texts).fill_null(False).to_numpy()
                if isinstance(values, pl.Series)
                else np.abs(values - numbers) > 0
            )
            yield Options(
                witness.family,
                np.flatnonzero(is_new),
                values.filter(is_new) if isinstance(values, pl.Series) else values[is_new],
                FEW_VALUES if witness.family == "others" else 1,
            )
        if witness.family == "shape" and len(odd := np.flatnonzero(reading.misfit > ODD)):
            for source, slip in TEXT_SLIPS.items():
                undo = cache(lambda text, slip=slip: sorted({*slip.undo(Cell(text, column, style))} - {text, ""}))
                pairs = [
                    (cell, new)
                    for cell, text in zip(odd.tolist(), texts.gather(odd), strict=True)
                    for new in undo(text)
                ]
                yield Options(
                    source,
                    np.array([cell for cell, _ in pairs], int),
                    pl.Series([new for _, new in pairs], dtype=pl.String),
                )
    if numbers is None:
        return
    codes = np.flatnonzero(is_code(numbers, column.role == "date"))
    yield Options(BLANK, codes, pl.Series([""] * len(codes), dtype=pl.String), 2)
    for source, number_slip in NUMBER_SLIPS.items() if not column.clock else ():
        if number_slip.role == column.role:
            variants = np.array(list(number_slip.variants(numbers, style)))
            is_new = (np.abs(variants - numbers) > 1e-12 * np.abs(numbers)) & (np.abs(variants) < 1e100)
            if column.role == "number":
                is_new &= has_decimals(variants, style.decimals + 1)
                variants = np.round(variants, max(style.decimals + 1, 0))
            yield Options(source, np.nonzero(is_new)[1], variants[is_new], len(variants))


def _values(hearing: Hearing, options: list[Options]) -> Values:
    own, name, column = hearing.rows.texts(hearing.column), hearing.column, hearing.rows.column(hearing.column)
    texts = pl.concat(
        [each.values if isinstance(each.values, pl.Series) else own.gather(each.cells) for each in options]
    )
    numbers = np.concatenate(
        [np.full(len(each.cells), np.nan) if isinstance(each.values, pl.Series) else each.values for each in options]
    )
    is_text = np.isnan(numbers)
    if hearing.rows.is_measured(name) and is_text.any():
        numbers[is_text] = column.numbers(texts.filter(is_text))
    return Values(texts, numbers, is_text)
