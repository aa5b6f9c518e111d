"""A value, ratio or gap that is held against its key's level, or against a curve over time."""

from dataclasses import dataclass, replace

import numpy as np

from odga.cells.context.curves import Curves
from odga.cells.context.levels import Expectation, Levels
from odga.cells.context.number_style import NumberStyle
from odga.cells.context.portrait import Portrait
from odga.cells.context.quantities import Extent, Gap, Quantity, Value
from odga.cells.context.rule import GroupedRows, Objection
from odga.cells.context.scale import Scale
from odga.cells.context.slips import Slips, find_slips
from odga.cells.context.tail import Tail, normal_scores
from odga.cells.suspects import SUSPECT, CellKind, Suspect
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE


@stored("context number rule")
@dataclass(frozen=True)
class NumberRule:
    quantity: Quantity
    scale: Scale
    baseline: Levels | Curves
    tail: Tail
    extents: tuple[Extent, ...]  # of the quantity's columns
    style: NumberStyle | None  # of a plain number, which may be repaired
    slip_share: float = 0.5  # of the wrong values
    fewest_witnesses: int = 4  # rows that can account for a value, or show what it should be
    ordinary_distance: float = 3.0
    distance_on_curve: float = 1.5  # A curve's spread is partly mere doubt, as at its ends, and doubt excuses nothing.

    @property
    def columns(self) -> tuple[str, ...]:
        return self.quantity.columns

    def lesson(self, key: str) -> tuple[str, str] | None:
        within = f" within {key}" if key else ""
        if isinstance(self.baseline, Levels):
            return self.quantity.name, f"judged{within}" if key else "judged against the usual one"
        cycles = " and ".join(dict.fromkeys(season.period for season in self.baseline.seasons))
        return self.quantity.name, f"judged over {self.baseline.time.name}{within}{cycles and f', by {cycles}'}"

    def lowered(self, allowance: float) -> "NumberRule":
        return replace(self, tail=replace(self.tail, allowance=self.tail.allowance + allowance))

    def scores(self, rows: GroupedRows) -> Array:
        """Each row's distance from what is expected, as a normal deviate."""
        values, expected = self._held_against(rows)
        return normal_scores(np.abs(values - expected.centre) / expected.spread, expected.freedom)

    def surprise(self, rows: GroupedRows) -> Array:
        return self.tail.surprise(self.scores(rows))

    def vouches(self, rows: GroupedRows) -> dict[str, Array]:
        """For a value near what is expected, or one whose distance from the table's is mostly its context's."""
        values, expected = self._held_against(rows)
        distance = self.ordinary_distance if isinstance(self.baseline, Levels) else self.distance_on_curve
        reach = np.maximum(distance * self.tail.stretch * expected.spread, np.abs(expected.centre) / 3)
        is_usual = (expected.n_rows >= self.fewest_witnesses) & (np.abs(values - expected.centre) < reach)
        if isinstance(self.quantity, Value):
            time = self.baseline.time.columns if isinstance(self.baseline, Curves) else ()
            return dict.fromkeys((*self.columns, *rows.keys, *time), is_usual)
        # A usual ratio does not account for two cells that are both huge.
        is_usual &= (np.abs(self._distances(rows)) < self.ordinary_distance).all(axis=0)
        return dict.fromkeys((*self.columns, *rows.keys) if rows.keys else (), is_usual)

    def slips(self, rows: GroupedRows, odd: Array) -> Slips:
        values, expected = self.quantity.read(rows.numbers)[odd], self._held_against(rows)[1]
        if self.style is None:
            return Slips(np.full(len(odd), np.nan), np.ones(len(odd)))
        centre = np.where(expected.n_rows >= self.fewest_witnesses, expected.centre, np.nan)
        stretched = expected._replace(centre=centre, spread=expected.spread * self.tail.stretch)
        return find_slips(values, Expectation(*(each[odd] for each in stretched)), self.scale, self.style.digits)

    def suspects(self, rows: GroupedRows, odd: Array, objection: Objection) -> list[Suspect]:
        values, expected = self._held_against(rows)
        surprises, is_above, slips = self.surprise(rows), values > expected.centre, self.slips(rows, odd)
        # A ratio is too high because its column is, unless its partner stands out as low.
        own, *partners = np.where(is_above, 1, -1) * self._distances(rows)
        blames_partner = -partners[0] > np.maximum(own, 2) if partners else np.zeros(len(values), bool)
        is_timed = isinstance(self.baseline, Curves) or isinstance(self.quantity, Gap)
        kind, found = CellKind.TIME if is_timed else CellKind.GROUP, []
        evidence = Portrait(self.quantity, self.scale, self.baseline, self.tail.stretch).evidence(rows, odd, is_above)
        confidences = slips.confidences(self.slip_share)
        if confidences.any():  # A repair must not break a formula that holds.
            tried = rows.numbers(self.quantity.column).copy()
            tried[odd] = slips.repaired
            confidences[objection(self.quantity.column, tried)[odd] > 0] = 0
        for row, usual, repaired, sureness in zip(odd.tolist(), evidence, slips.repaired, confidences, strict=True):
            column, surprise = self.columns[int(blames_partner[row])], float(surprises[row])
            confidence, suggestion = self._confidence(surprise), None
            if self.style and sureness and confidence >= SUSPECT:
                suggestion = self.style.spell(repaired, rows.text(column, row), rows.cells.columns[column].decimal)
                confidence = max(confidence, float(sureness)) if suggestion else confidence
            found.append(Suspect(row, column, surprise, kind, confidence, suggestion, usual))
        return found

    def _confidence(self, surprise: float) -> float:
        """Where the tail is heavy, most surprising numbers are proper. Of two cells, either may be the wrong one."""
        if surprise > FENCE + 2 and self.tail.is_light:
            return 0.65 / len(self.columns)
        return min(0.3, 0.05 * surprise) / len(self.columns)

    def _held_against(self, rows: GroupedRows) -> tuple[Array, Expectation]:
        values = self.scale.forward(self.quantity.read(rows.numbers))
        return values, self.baseline.expect(rows, values)

    def _distances(self, rows: GroupedRows) -> Array:
        pairs = zip(self.columns, self.extents, strict=True)
        return np.array([extent.distances(rows.numbers(name)) for name, extent in pairs])
