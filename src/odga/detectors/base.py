"""What all detectors share: validation, encoding, the threshold, explanations and saving."""

from abc import ABCMeta, abstractmethod
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from typing import Any, ClassVar, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted

from odga.detectors.constraints import Interval, Options, StrOptions
from odga.detectors.dask_collections import is_dask, lazy_scores, sample_and_scan
from odga.detectors.fitting import Method, fit_model, generator
from odga.detectors.fork import fork_safe
from odga.detectors.model import Model
from odga.findings.clues import MOST_CLAUSES, Diagnosis, Group
from odga.kernels.matrix import Array
from odga.store.archive import write_model


class Detector(OutlierMixin, BaseEstimator, metaclass=ABCMeta):  # type: ignore[misc]
    """A subclass stores its parameters, these among them, and implements `_method`.

    Parameters
    ----------
    contamination : "auto" or float in [0, 0.5]
        The share of the fitted rows to flag. "auto" finds it from the scores, and may find none.
    roles : dict or None
        Column roles that overrule the guessed ones, such as ``{"zip": "category", "label": "ignore"}``.
    decimal : ".", "," or None
        The decimal mark of numbers in text cells, where the cells leave it open.
    date_order : "dmy", "mdy" or None
        The same for dates.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None
        The same input and seed give the same output.
    n_jobs : int or None
        Threads for scoring; -1 is all cores. The scores do not depend on it.

    Attributes
    ----------
    offset_ : float
        ``decision_function`` is ``score_samples - offset_``; ``threshold_`` is the same on ``outlier_score``'s scale.
    roles_ : dict
        The role of each column of a table.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "contamination": [StrOptions({"auto"}), Options(Real, {0}), Interval(Real, 0, 0.5, closed="right")],
        "roles": [Mapping, None],
        "decimal": [StrOptions({".", ","}), None],
        "date_order": [StrOptions({"dmy", "mdy"}), None],
        "random_state": ["random_state", np.random.Generator],
        "n_jobs": [Interval(Integral, None, -1, closed="right"), Interval(Integral, 1, None, closed="left"), None],
    }

    contamination: float | str
    roles: Mapping[str, str] | None
    decimal: str | None
    date_order: str | None
    random_state: Any
    n_jobs: int | None

    @abstractmethod
    def _method(self) -> Method:
        """How this detector learns, with its present parameters."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what ordinary rows look like. `y` is ignored.

        `X` is an array, a sparse matrix, a pandas, Polars or Arrow table, or a Dask dataframe or array.
        """
        self._validate_params()
        sample, scan, covering = sample_and_scan(X, generator(self.random_state)) if is_dask(X) else (X, None, None)
        self._adopt(fork_safe(fit_model, sample, self._method(), None, scan, covering))
        if not isinstance(self.contamination, str):
            self._adopt(self._model.with_share(np.asarray(self.outlier_score(X))))
        return self

    def fit_sample(self, X: Any, *, decimal_hint: str | None = None) -> Self:
        """Like `fit`, but the threshold is the automatic one, whatever `contamination` is.

        `decimal_hint` is the decimal mark that the table's file suggests, which its cells may overrule.
        """
        self._validate_params()
        self._adopt(fork_safe(fit_model, X, self._method(), decimal_hint))
        return self

    def outlier_score(self, X: Any) -> Array:
        """Higher is stranger. Most ordinary rows score between -1 and 2."""
        if is_dask(X):  # Dask has threads of its own. The copy keeps a later `fit` from changing the lazy result.
            check_is_fitted(self)
            return cast(Array, lazy_scores(X, copy(self).set_params(n_jobs=1).outlier_score))
        return fork_safe(self._model.scores, X, self.n_jobs)

    def score_samples(self, X: Any) -> Array:
        """The negated `outlier_score`: lower is stranger."""
        return -self.outlier_score(X)

    def decision_function(self, X: Any) -> Array:
        """Negative for outliers."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        """-1 for outliers, +1 for the other rows."""
        return 1 - 2 * (self.decision_function(X) < 0).astype(np.int64)

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """The same as `fit(X).predict(X)`, but the rows are scored once even if `contamination` is a share."""
        if is_dask(X):
            return self.fit(X).predict(X)
        scores = self.fit_sample(X).outlier_score(X)
        self._adopt(self._model.with_share(scores))
        return 1 - 2 * (scores > self.threshold_).astype(np.int64)

    def explain(self, X: Any, top: int = MOST_CLAUSES) -> Any:
        """The `top` cells behind each row's score, as a table: row, column, value, expected, share.

        `row` counts from 0. The table is a pandas or Arrow one if `X` is, and a Polars one otherwise.
        """
        if top < 1:
            raise ValueError(f"top must be at least 1, not {top}.")
        return fork_safe(self._model.explanation, X, top)

    def reasons(self, X: Any) -> list[str]:
        """For each row, why it has its score: "age is 455; similar rows have 41 to 72"."""
        return fork_safe(self._model.reasons, X)

    def findings(self, X: Any) -> Any:
        """One line for each cause, the largest first: finding, kind, column, count, sure, confidence, rows, changes.

        The table is a pandas or Arrow one if `X` is, and a Polars one otherwise.
        """
        return fork_safe(self._model.findings, X, self.n_jobs)

    def suspect_cells(self, X: Any) -> Any:
        """The cells that are probably wrong, as a table: row, column, value, suggestion, kind, confidence, apply.

        `row` counts from 0. The table is a pandas or Arrow one if `X` is, and a Polars one otherwise.
        """
        return fork_safe(self._model.suspect_cells, X, self.n_jobs)

    def repair(self, X: Any, cells: Any = None) -> Any:
        """A copy of `X`, of its type, with the proven suggestions put in and every other cell as it was.

        Given `cells`, a table like that of `suspect_cells`, it puts in exactly those that have "yes" in `apply`.
        """
        return fork_safe(self._model.repaired, X, cells, self.n_jobs)

    def review(self, X: Any, is_outlier: Any) -> Self:
        """Take a verdict on each row of `X`. Verdicts add up and are saved with the model; `fit` forgets them."""
        self._adopt(fork_safe(self._model.reviewed, X, is_outlier))
        return self

    def diagnose(self, X: Any, top: int = MOST_CLAUSES, compare: bool = False) -> list[Diagnosis]:
        """What `explain` and `reasons` are made from. With `compare`, each row's other cells are described too."""
        return fork_safe(self._model.diagnoses, X, top, compare)

    def groups(self, X: Any) -> list[Group]:
        """The flagged rows, grouped by the way in which they are strange. The largest group comes first."""
        return fork_safe(self._model.groups, X, self.n_jobs)

    def shifts(self, X: Any) -> list[str]:
        """A sentence for each column that has changed as a whole since fitting, such as to another unit."""
        return [str(shift) for shift in fork_safe(self._model.shifts, X)]

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file that `odga.load` opens. It holds no code."""
        write_model(path, self._model)

    @property
    def threshold_(self) -> float:
        return -self.offset_

    @property
    def roles_(self) -> dict[str, str]:
        return self._model.roles

    @property
    def _model(self) -> Model:
        check_is_fitted(self)
        # Users may set `offset_` and parameters after fitting.
        return replace(self.fitted_, threshold=self.threshold_, parameters=self.get_params())

    def _adopt(self, model: Model) -> None:
        self.fitted_, self.offset_, self.n_features_in_ = model, -model.threshold, model.encoder.n_columns
        names = list(self.roles_) or model.encoder.names
        if names:
            self.feature_names_in_ = np.array(names, object)
        else:
            self.__dict__.pop("feature_names_in_", None)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
