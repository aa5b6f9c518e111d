"""How AutoODGA learns. This needs no scikit-learn, so the command starts quickly."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from odga.detectors.auto import combiner
from odga.detectors.auto.blend import Blend
from odga.detectors.auto.calibration import Calibration
from odga.detectors.auto.combiner import Combiner
from odga.detectors.auto.count import count_discoveries, count_in_table
from odga.detectors.auto.extremes import Extremes
from odga.detectors.auto.interpolation import Interpolation
from odga.detectors.auto.neighbours import Neighbours
from odga.detectors.auto.populations import far_populations
from odga.detectors.auto.rarity import Rarity
from odga.detectors.auto.scorer import AutoScorer, CombinedViews, PointView
from odga.detectors.auto.words import WordAngles, WordExtremes
from odga.detectors.entities import ProfileScorer
from odga.detectors.fitting import Method, Sample
from odga.encode.normal_scores import NormalScores
from odga.encode.points import MOST_NARROW_CELLS, Points
from odga.kernels.fingerprints import RowLookup, copy_counts, random_probes
from odga.kernels.matrix import Array
from odga.surprise import FENCE

_DEFAULTS = {
    "contamination": "auto",
    "date_order": None,
    "decimal": None,
    "feature_names": None,
    "n_jobs": -1,
    "random_state": 0,
    "roles": None,
    "rules": None,
    "selection": 0.4,
    "views": "both",
}
# The clusters need the edges of a population too, so they lose only this part of the rows that selection removes.
_CLUSTER_SELECTION = 0.25
_NOTABLE_SHARE = 0.2


class FittedViews(NamedTuple):
    views: tuple[PointView, ...]
    surprises: Array  # measures by rows, of the sample with each row left out
    combiner: Combiner
    normal_scores: NormalScores | None = None
    rank_scores: Array | None = None
    clusters: Array | None = None


def auto_method(**parameters: Any) -> Method:
    """`parameters` are any of `AutoODGA`'s."""
    given: dict[str, Any] = _DEFAULTS | parameters
    learn = partial(_learn, selection=given["selection"], wanted=given["views"])
    return Method(
        "AutoODGA", given, learn, FENCE, has_table_views=given["views"] == "both", learn_profiles=_learn_profiles
    ).with_rules(given["rules"])


def fit_cell_views(points: Points, selection: float, rng: np.random.Generator) -> FittedViews:
    """The rows that lie furthest from their neighbours, the share `selection`, do not become parents."""
    n, d = points.cells.shape
    fitted: list[tuple[PointView, Array]]
    if d > min(MOST_NARROW_CELLS, n / 3):
        is_parent, is_member = _selected(points, selection)
        is_member &= copy_counts(points.cells, random_probes(d, rng)) > 0
        fitted = [Neighbours.fit(points, is_parent), Blend.fit(points, is_member, is_wide=True)]
        return FittedViews(*_apart(fitted), combiner.WIDE)

    ranks = NormalScores.of_ranks(points)
    rank_scores = ranks(points).cells
    is_parent, is_member = _selected(replace(points, cells=rank_scores / 2 + np.arcsinh(points.cells) / 4), selection)
    normal_scores = ranks.with_distances(points.cells[is_parent])
    rows = normal_scores(points)
    interpolation, misfits = Interpolation.fit(rows, is_member)
    fitted = [
        Neighbours.fit(rows, is_parent),
        (interpolation, misfits),
        Blend.fit(rows, is_parent, is_wide=False),
        Rarity.fit(rows, points),
    ]
    return FittedViews(*_apart(fitted), combiner.for_table(n), normal_scores, rank_scores, interpolation.clusters(rows))


def _fit_word_views(points: Points, selection: float, is_text: bool, rng: np.random.Generator) -> FittedViews:
    angles, chosen, surprises = WordAngles.fit(points, selection, is_text, rng)
    extremes = WordExtremes.fit(points)
    return FittedViews((angles, extremes), np.vstack([surprises, extremes.surprise(points[chosen])]), combiner.WORDS)


def _apart(fitted: list[tuple[PointView, Array]]) -> tuple[tuple[PointView, ...], Array]:
    return tuple(view for view, _ in fitted), np.vstack([surprises for _, surprises in fitted])


def _selected(rows: Points, selection: float) -> Array:
    """Whether each row is a parent, and whether it is a member of a cluster."""
    [remoteness] = Neighbours.fit(rows, np.ones(len(rows), bool))[1]
    shares = [1 - selection, 1 - selection * _CLUSTER_SELECTION]
    return np.asarray(remoteness <= np.quantile(remoteness, shares, method="higher")[:, None])


def _learn(sample: Sample, rng: np.random.Generator, selection: float, wanted: str) -> AutoScorer:
    cells = _learn_cells(sample, rng, selection, wanted) if sample.points.cells.shape[1] else AutoScorer(())
    if sample.points.words is None:
        return cells
    fitted = _fit_word_views(sample.points, selection, sample.encoder.has_text, rng)
    weights = _only(wanted, fitted.combiner)
    combined = weights(fitted.surprises)
    # Beside other columns, a text is mostly names and remarks, and rare words are no sign of other topics.
    n_unlikely = 0 if cells.views else count_discoveries(combined - np.median(combined))
    calibration = Calibration.fit(combined, n_unlikely)
    return replace(cells, views=(*cells.views, CombinedViews(fitted.views, weights, calibration)))


def _learn_profiles(sample: Sample, _rng: np.random.Generator) -> ProfileScorer:
    return ProfileScorer.fit(sample.points, sample.encoder.space)


def _learn_cells(sample: Sample, rng: np.random.Generator, selection: float, wanted: str) -> AutoScorer:
    points = sample.points
    fitted, extremes = fit_cell_views(points, selection, rng), Extremes.fit(points)
    weights = _only(wanted, fitted.combiner)
    combined = weights(fitted.surprises)
    alone = extremes.surprise(points)
    if fitted.rank_scores is None or fitted.clusters is None:
        calibration = Calibration.fit(combined, count_discoveries(combined - np.median(combined)))
    else:
        is_extreme = alone > FENCE
        has_rare_cell = (points.largest_surprise() > 0) & ~is_extreme
        differs = np.column_stack([fitted.rank_scores != 0, has_rare_cell])
        if sample.encoder.counts_events:  # There a rare kind of event is what is looked for, and no proper minority.
            differs = differs[:, :0]
        n_unlikely = count_in_table(points.cells, fitted.rank_scores, fitted.clusters, is_extreme)
        calibration = Calibration.fit(combined, n_unlikely, differs, int(is_extreme.sum()))
    left_out = None
    # In a long table the sampled rows are few, and each has little sway, so looking them up is not worth its time.
    if fitted.rank_scores is None or len(points) > _NOTABLE_SHARE * sample.n_rows:
        marked = points.marked_cells(with_surprises=True)
        left_out = RowLookup.of(marked, combined, random_probes(marked.shape[1], rng))
    measured = ~sample.encoder.attributes.is_indicator[: points.cells.shape[1]]
    populations = far_populations(points, np.maximum(calibration(combined), alone), measured)
    views = CombinedViews(fitted.views, weights, calibration, fitted.normal_scores, left_out), extremes
    return AutoScorer(views, populations)


def _only(wanted: str, both: Combiner) -> Combiner:
    """Neighbours are always the first measure, and interpolation the second."""
    if wanted == "both":
        return both
    weights = np.eye(len(both.weights[0]))[int(wanted == "interpolation")]
    return replace(both, weights=(tuple(weights.tolist()),), offsets=(0.0,))
