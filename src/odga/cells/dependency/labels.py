"""A label that is wrong for the measurements: the row is far from its own class, and an ordinary member of another."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from odga.cells.cell_checks import Doubt, Doubted, places_in
from odga.cells.dependency.corrections import BLANK
from odga.cells.suspects import CellKind
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.stored import stored

MOST_LABELS, MOST_CLASSES, MOST_MEASUREMENTS = 20, 30, 32
_MOST_TRIED = 1000  # columns of numbers
_MOST_ROWS = 4096
_FEWEST_MEMBERS = 10


@dataclass(frozen=True)
class LikeAnotherClass:
    label: str
    measurements: tuple[str, ...]  # those that tell most

    def clause(self) -> str:
        return f"its measurements, above all {' and '.join(self.measurements)}, are those of {self.label}"

    def pattern(self) -> str:
        return "does not fit the measurements"

    def expected(self) -> str:
        return self.label


@stored("labels")
@dataclass(frozen=True)
class Labels:
    """Linear discriminants."""

    column: str
    classes: Array  # sorted hashes
    names: pl.Series
    measurements: tuple[str, ...]
    means: Array  # classes by measurements
    whitening: Array
    reaches: Array  # for each class: the squared distance within which its members lie
    least_margin: float = 14.0  # in squared distance; odds of 1,000 to 1
    confidence: float = 0.8

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        own, is_known = places_in(self.classes, rows.keys(self.column))
        numbers = np.stack([rows.numbers(name) for name in self.measurements], axis=1)
        places = np.flatnonzero(is_known & np.isfinite(numbers).all(axis=1))
        own, numbers = own[places], numbers[places]
        is_far = _distances(numbers - self.means[own], self.whitening) > np.maximum(
            self.reaches[own], self.least_margin
        )
        places, own, numbers = places[is_far], own[is_far], numbers[is_far]
        distances = np.stack([_distances(numbers - mean, self.whitening) for mean in self.means], axis=1)
        best, across = distances.argmin(axis=1), np.arange(len(own))
        margins = distances[across, own] - distances[across, best]
        for row in np.flatnonzero((margins > self.least_margin) & (distances[across, best] <= self.reaches[best])):
            ours, theirs = self.means[own[row]], self.means[best[row]]
            # The margin is a sum over the measurements. If one of them makes it all, that one is the likelier error.
            parts = self.whitening @ (self.whitening.T @ (theirs - ours)) * (2 * numbers[row] - ours - theirs)
            if parts.sum() - parts.max() > self.least_margin / 4:
                telling = tuple(self.measurements[place] for place in np.argsort(-parts)[:2])
                evidence = LikeAnotherClass(self.names[int(best[row])], telling)
                doubt = Doubt(CellKind.DEPENDENCY, self.confidence, evidence.label, evidence)
                yield Doubted(self.column, places[row : row + 1], doubt)


def fit_labels(sample: TableCells, rng: np.random.Generator) -> list[Labels]:
    labels = [
        c.name
        for c in sample.columns.values()
        if c.role in ("category", "boolean") and 2 <= len(c.values) <= 3 * MOST_CLASSES
    ]
    names = [name for name, column in sample.columns.items() if column.role == "number"][:_MOST_TRIED]
    if not labels or len(names) < 2:
        return []
    rows = np.sort(rng.permutation(len(sample))[:_MOST_ROWS])
    numbers = np.stack([sample.numbers(name)[rows] for name in names], axis=1)
    is_usable = (abs(numbers) < 1e100).mean(axis=0) >= 0.9
    is_usable &= (
        (np.diff(np.sort(np.clip(numbers[:256], -1e100, 1e100), axis=0), axis=0) > 0).sum(axis=0) >= 4
        if is_usable.any()
        else False
    )
    names, numbers = [name for name, usable in zip(names, is_usable, strict=True) if usable], numbers[:, is_usable]
    if len(names) < 2:
        return []
    found = (_fit(sample, column, rows, names, numbers) for column in labels[:MOST_LABELS])
    return [check for check in found if check]


def _fit(sample: TableCells, column: str, rows: Array, names: list[str], numbers: Array) -> Labels | None:
    keys = sample.keys(column)[rows]
    classes, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    is_class = (counts >= _FEWEST_MEMBERS) & (classes != BLANK)
    if not 2 <= is_class.sum() <= MOST_CLASSES:
        return None
    classes, firsts = classes[is_class], firsts[is_class]
    own, is_known = places_in(classes, keys)
    own, numbers = own[is_known], numbers[is_known]
    filled = np.where(abs(numbers) < 1e100, numbers, 0)
    between = _means(filled, own, len(classes))[own].var(axis=0) / (filled.var(axis=0) + 1e-300)
    # A column that the label fixes exactly is a dependency, and no measurement.
    chosen = np.sort([place for place in np.argsort(-between) if 0.1 < between[place] < 0.9999][:MOST_MEASUREMENTS])
    if len(chosen) < 2:
        return None
    is_whole = (abs(numbers[:, chosen]) < 1e100).all(axis=1)
    own, numbers = own[is_whole], numbers[is_whole][:, chosen]
    is_kept = np.ones(len(own), bool)
    for _ in range(2):  # The second round goes without the rows that may be wrong.
        if np.bincount(own[is_kept], minlength=len(classes)).min() < _FEWEST_MEMBERS // 2:
            return None
        means = _means(numbers[is_kept], own[is_kept], len(classes))
        whitening = _whitening((numbers - means[own])[is_kept])
        distances = np.stack([_distances(numbers - mean, whitening) for mean in means], axis=1)
        is_right, to_own = distances.argmin(axis=1) == own, distances[np.arange(len(own)), own]
        is_kept = is_right & (to_own <= np.quantile(to_own, 0.99))
    # Classes that overlap have rows near the border. Classes with wrong labels have rows beyond it, and none near.
    margins = to_own - np.where(np.arange(len(classes)) == own[:, None], np.inf, distances).min(axis=1)
    if _means(is_right[:, None] * 1.0, own, len(classes)).mean() < 0.85 or np.mean(abs(margins) < 4) > 0.05:
        return None
    reaches = np.array(
        [
            2 * np.quantile(to_own[is_right & (own == place)], 0.9) + 3 if (is_right & (own == place)).any() else np.inf
            for place in range(len(classes))
        ]
    )
    spellings = sample.text(column).gather(rows[firsts])
    return Labels(column, classes, spellings, tuple(names[place] for place in chosen), means, whitening, reaches)


def _means(numbers: Array, own: Array, n_classes: int) -> Array:
    members = np.arange(n_classes)[:, None] == own
    return np.asarray(members @ numbers / members.sum(axis=1, keepdims=True))


def _whitening(residuals: Array) -> Array:
    scales = residuals.std(axis=0) + 1e-12 * abs(residuals).max() + 1e-100
    shrinkage = 0.02 + min(residuals.shape[1] / len(residuals), 0.5)
    correlations = (residuals / scales).T @ (residuals / scales) / len(residuals)
    lower = np.linalg.cholesky((1 - shrinkage) * correlations + shrinkage * np.eye(len(scales)))
    return np.asarray(np.linalg.inv(lower).T / scales[:, None])


def _distances(offsets: Array, whitening: Array) -> Array:
    return np.asarray(np.square(np.clip(offsets, -1e100, 1e100) @ whitening).sum(axis=1))
