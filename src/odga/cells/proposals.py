"""What a cell may have been: every slip run backward, and what the expectations name. All are tried in its row."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.expectation import ODD, USUAL
from odga.cells.expectations.ranges import Range
from odga.cells.hearing import Hearing, Numbers, cost_of
from odga.cells.rows import TriedValues
from odga.cells.scale import FEW_VALUES, has_decimals
from odga.cells.slips import NUMBER_SLIPS, TEXT_SLIPS, Cell, with_point_moved
from odga.cells.style import Style
from odga.cells.suspects import CellKind
from odga.kernels.matrix import Array

BLANK = "code"  # the source of a proposal to leave the cell blank
_SPELLING = "spelling", "word"
_NAMING = *_SPELLING, "follows", "formula", "adjacent", "others"  # families of expectations that name a value
_BY_ITSELF = {*TEXT_SLIPS, *NUMBER_SLIPS, *_SPELLING}  # sources that start from the cell's own letters or digits
SOURCES = (*TEXT_SLIPS, BLANK, *_NAMING, *NUMBER_SLIPS)  # Of equally good proposals, the earlier one stands.


class Options(NamedTuple):
    """Values to try, all of one source."""

    source: str
    cells: Array
    values: Array | pl.Series  # numbers or texts
    variety: int = 1  # Among many variants, one fits by chance.
    keeps_meaning: bool = False  # They only respell their cells, and so come before all others.


class Proposals(NamedTuple):
    """The best for each cell."""

    sources: list[str | None]
    texts: list[str | None]
    is_settled: Array  # witnesses by cells: whether each is content with it
    facts: Numbers
    keeps_meaning: Array  # whether each only respells its cell


def propose(hearing: Hearing, style: Style) -> Proposals:
    rows, name, n = hearing.rows, hearing.column, len(hearing.rows)
    options = [
        each for each in (*_named(hearing), *_respelt(hearing, style), *_moved(hearing, style)) if len(each.cells)
    ]
    if not options:
        return Proposals([None] * n, [None] * n, np.zeros((len(hearing.witnesses), n), bool), {}, np.zeros(n, bool))

    def of_each(figure: Callable[[Options], float]) -> Array:
        return np.repeat(list(map(figure, options)), [len(each.cells) for each in options])

    # Every option is tried in its cell's row, and the one that surprises the witnesses least is the best.
    cells, tried = np.concatenate([each.cells for each in options]), _values(hearing, options)
    sources, variety = of_each(lambda each: SOURCES.index(each.source)), of_each(lambda each: each.variety)
    trial = rows.at(cells, {name: tried})
    after = np.array([each.read(trial).misfit for each in hearing.witnesses], np.float64)
    gains = cost_of(hearing.misfits)[cells] - cost_of(after) - np.log(variety)
    # A spelling that contents every witness is not outbid by a value that is merely more common for the row.
    is_spelt = of_each(lambda each: each.source in _SPELLING) & ~(after > USUAL).any(axis=0)
    gains[np.isin(cells, cells[is_spelt]) & of_each(lambda each: each.source not in _BY_ITSELF)] = -np.inf
    keeps_meaning = of_each(lambda each: each.keeps_meaning)
    order, best = np.lexsort((sources, -gains.round(7), ~keeps_meaning, cells))[::-1], np.full(n, -1)
    best[cells[order]] = order
    values = trial.keys(name)
    is_best = values == values[best[cells]]

    def highest_gain(among: Array) -> Array:
        found = np.full(n, np.nan)
        np.fmax.at(found, cells[among], gains[among])
        return found

    facts = _after_the_change(hearing, after[:, best]) | {
        "gain": gains[best],
        "gain of point": highest_gain(sources == SOURCES.index("point")),
        "gain of sign": highest_gain(sources == SOURCES.index("sign")),
        "lead": np.nan_to_num(gains[best] - highest_gain(~is_best), nan=1e100, posinf=1e100),
        "named by": np.bincount(cells, is_best * of_each(lambda each: each.source in _NAMING), n),
        "slips": np.bincount(cells, is_best * of_each(lambda each: each.source in _BY_ITSELF), n),
        "variety": variety[best],
    }
    facts |= {
        f"from {each.source}": np.where(sources[best] == SOURCES.index(each.source), 1, np.nan) for each in options
    }
    numbers = tried.numbers[best]
    if rows.column(name).role == "number":
        numbers = np.where(np.isnan(exact := with_point_moved(rows.numbers(name), numbers)), numbers, exact)
    written = iter(style.written(numbers[~tried.is_new_text[best]], rows.column(name)))
    texts = [
        text if is_text else next(written)
        for text, is_text in zip(tried.texts[best], tried.is_new_text[best], strict=True)
    ]
    return Proposals(
        [SOURCES[sources[place]] if place >= 0 else None for place in best],
        [text if place >= 0 else None for place, text in zip(best, texts, strict=True)],
        (after[:, best] <= USUAL) & (best >= 0),
        {f"proposal: {fact}": np.where(best < 0, np.nan, figures) for fact, figures in facts.items()},
        keeps_meaning[best] & (best >= 0),
    )


def _after_the_change(hearing: Hearing, misfits: Array) -> Numbers:
    in_row = np.array([witness.looks_at_row for witness in hearing.witnesses])
    mended = (misfits <= USUAL) & ~(hearing.misfits <= USUAL)
    return {
        "worst": np.fmax.reduce(misfits),
        "worst in row": np.fmax.reduce(misfits[in_row], initial=-1),
        "worst in column": np.fmax.reduce(misfits[~in_row], initial=-1),
        "mended in row": mended[in_row].sum(axis=0),
        "mended in column": mended[~in_row].sum(axis=0),
        "left objecting": np.sum(misfits > ODD, axis=0),
    }


def _named(hearing: Hearing) -> Iterator[Options]:
    """A regression names just its likeliest level, which counts as a guess among several."""
    for witness, reading in zip(hearing.witnesses, hearing.readings, strict=True):
        if witness.family in _NAMING and reading.proposal:
            if isinstance(values := reading.proposal(), pl.Series):
                cells = (values != hearing.rows.texts(hearing.column)).arg_true().to_numpy().astype(np.intp)
            else:
                cells = np.flatnonzero(np.abs(values - hearing.rows.numbers(hearing.column)) > 0)
            yield Options(witness.family, cells, values[cells], FEW_VALUES if witness.family == "others" else 1)


def _respelt(hearing: Hearing, style: Style) -> Iterator[Options]:
    """For the cells that are written unlike their column."""
    is_shape = np.array([witness.family == "shape" for witness in hearing.witnesses])
    if not len(odd := np.flatnonzero((hearing.misfits[is_shape] > ODD).any(axis=0))):
        return
    texts, column = hearing.rows.at(odd).texts(hearing.column).to_list(), hearing.rows.column(hearing.column)
    cells = {text: Cell(text, column, style) for text in texts}
    for source, slip in TEXT_SLIPS.items():
        undone = {text: sorted({*slip.undo(cell)} - {text, ""}) for text, cell in cells.items()}
        keeps = {text: slip.keeps_meaning(cells[text]) for text, news in undone.items() if news}
        for keeps_meaning in sorted(set(keeps.values())):
            own = [undone[text] if keeps.get(text) == keeps_meaning else [] for text in texts]
            yield Options(source, np.repeat(odd, list(map(len, own))), pl.Series([*chain(*own)]), 1, keeps_meaning)


def _moved(hearing: Hearing, style: Style) -> Iterator[Options]:
    """For numbers and dates."""
    column = hearing.rows.column(hearing.column)
    if not hearing.rows.is_measured(column.name) or column.clock:
        return
    numbers = hearing.rows.numbers(column.name)
    for each in hearing.expectations(Range):
        codes = np.flatnonzero(each.are_codes(numbers, column))
        yield Options(BLANK, codes, pl.Series([""] * len(codes), dtype=pl.String), 2)
    for source, slip in NUMBER_SLIPS.items():
        if slip.role == column.role:
            variants = np.array(list(slip.variants(numbers, style)))
            is_new = (np.abs(variants - numbers) > 1e-12 * np.abs(numbers)) & (np.abs(variants) < 1e100)
            if column.role == "number":
                is_new &= has_decimals(variants, style.decimals + 1)
                variants = np.round(variants, style.decimals + 1)
            if slip.kind is CellKind.UNIT:
                # 0 is 0 in any unit, and any digit is some other one in some unit.
                n_digits = 1 + style.decimals + np.log10(np.maximum(np.abs(variants), np.abs(numbers)))
                is_new &= (variants != 0) & (n_digits >= 2)
            yield Options(source, np.nonzero(is_new)[1], variants[is_new], len(variants))


def _values(hearing: Hearing, options: list[Options]) -> TriedValues:
    own, texts, numbers = hearing.rows.texts(hearing.column), [], []
    for _, cells, values, *_ in options:
        texts.append(values if isinstance(values, pl.Series) else own.gather(cells))
        numbers.append(np.full(len(cells), np.nan) if isinstance(values, pl.Series) else values)
    tried = TriedValues(pl.concat(texts), np.concatenate(numbers), np.isnan(np.concatenate(numbers)))
    if hearing.rows.is_measured(hearing.column) and tried.is_new_text.any():
        tried.numbers[tried.is_new_text] = hearing.rows.column(hearing.column).numbers(
            tried.texts.filter(tried.is_new_text)
        )
    return tried
