"""From the user's rows to a `Model`. Nothing here needs scikit-learn, which is slow to import."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from odga.cells.table_views import TableViews
from odga.deliveries.measuring import FITTED_DATA
from odga.detectors.checking import fitted_deliveries, sampled
from odga.detectors.entities import profile_roles
from odga.detectors.inputs import rows_to_fit
from odga.detectors.model import Model
from odga.detectors.scoring import Scoring, score_features
from odga.encode.encoder import Encoder, Rows
from odga.encode.points import Points
from odga.encode.table_cells import FrameScan, Scan, WholeTable
from odga.events.profiles import are_profiles
from odga.findings.blame import Scorer
from odga.findings.profile import Profile
from odga.findings.references import References, affordable_rows
from odga.findings.values import Values
from odga.kernels.chunks import serial_blas
from odga.kernels.matrix import Array, tidy
from odga.parsing import Spelling
from odga.rules.file import read_rules
from odga.rules.ruleset import MaskedScan, Rules

SAMPLE_ROWS = 4096
_PROFILED_ROWS_PER_REFERENCE = 4


class Sample(NamedTuple):
    points: Points  # uniform, and in random order
    encoder: Encoder
    n_rows: int  # of the whole input


class Method(NamedTuple):
    """How one detector learns."""

    name: str  # the estimator's
    parameters: Mapping[str, Any]  # the estimator's, all of them
    learn: Callable[[Sample, np.random.Generator], Scorer]
    threshold: Callable[[Array], float] | float  # the automatic one, or how to find it from the sample's scores
    sample_rows: int | None = SAMPLE_ROWS  # None is all rows
    has_table_views: bool = False
    rules: Rules | None = None
    learn_profiles: Callable[[Sample, np.random.Generator], Scorer] | None = None  # if not as from any table

    def with_rules(self, path: str | PathLike[str] | None) -> "Method":
        """Roles that were given as such overrule those of the file."""
        if path is None:
            return self
        rules, given = read_rules(path), dict(self.parameters)
        given["roles"] = rules.roles | dict(given["roles"] or {}) or None
        return self._replace(rules=rules, parameters=given | ({"rules": rules.source} if "rules" in given else {}))


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    return np.random.default_rng(random_state)


def fit_model(
    X: Any,
    method: Method,
    decimal_hint: str | None = None,
    scan: Scan | None = None,
    covering: pl.DataFrame | None = None,
    is_delivery: bool = True,
) -> Model:
    """A given share of outliers waits for `with_share`.

    If `X` is only a sample of a table, `scan` goes through all its rows, and `covering` has those of thin columns.
    `decimal_hint` is the decimal mark that the table's file suggests, which its cells may overrule.
    Without `is_delivery`, the caller measures the deliveries, since it knows the files.
    """
    given = method.parameters
    rng, spelling = generator(given["random_state"]), Spelling(given["decimal"], given["date_order"], decimal_hint)
    rows, names = rows_to_fit(X, bool(given["roles"]), given.get("feature_names"))
    delivered = rows  # Its figures must not depend on the rules, which may change.
    if are_profiles(rows):
        given = {**given, "roles": profile_roles(rows)}
        method = method._replace(has_table_views=False, learn=method.learn_profiles or method.learn)
    if (rules := method.rules) and isinstance(rows, pl.DataFrame):
        rules.check_names(rows.columns)
        rows, scan = rules.masked(rows), scan and MaskedScan(scan, rules)
        covering = None if covering is None else rules.masked(covering)
    table_views = TableViews()
    with serial_blas():
        encoder, sample, table = Encoder.fit(rows, names, given["roles"], spelling, method.sample_rows, rng, covering)
        points = encoder.space.transform(sample)
        scorer = method.learn(Sample(points, encoder, scan.n_rows if scan else rows.shape[0]), rng)
        if table is not None and method.has_table_views:
            table_views = TableViews.fit(WholeTable(table, scan or FrameScan(rows)), rng)
    threshold = method.threshold
    if callable(threshold):
        threshold = threshold(score_features(encoder.space, scorer, sample, given["n_jobs"]))
    model = Model(
        method.name, dict(method.parameters), threshold, encoder, scorer, References(np.empty((0, 0))), table_views
    )
    if is_delivery and not model.is_of_entities:
        whole = sampled(encoder.schema, delivered, scan.n_rows if scan else rows.shape[0])
        model = replace(model, deliveries=fitted_deliveries(encoder.schema, whole, [FITTED_DATA], [0]))
    model = replace(model, references=_references(model, rows, rng))
    return model.with_rules(rules, rows if table is None else table.frame, scan or FrameScan(rows)) if rules else model


def _references(model: Model, rows: Rows, rng: np.random.Generator) -> References:
    """From a sample of their own, in which each row's point can be set beside its values."""
    encoder, describer, n = model.encoder, model.describer, rows.shape[0]
    width = len(describer.compared)
    kept = min(n, affordable_rows(max(encoder.space.n_cells, width)) if width else 1)
    profiled = _PROFILED_ROWS_PER_REFERENCE * (affordable_rows(width) if encoder.schema else kept)
    _, features, table = next(encoder.read_batches(rows[rng.choice(n, min(n, profiled), replace=False)]))
    values = Values.read(describer, tidy(features), table)
    first = Scoring(model, features[:kept], None, 1)  # by their points, since the judge is dear
    profile = Profile.of(describer, values, table)
    return References.choose(first.points(slice(kept)), first.scores(), model.threshold, values, profile)
