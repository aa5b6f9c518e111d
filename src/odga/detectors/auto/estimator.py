"""The default detector."""

from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from typing import Any, ClassVar

from odga.detectors.auto.method import auto_method
from odga.detectors.base import Detector
from odga.detectors.constraints import Interval, StrOptions
from odga.detectors.fitting import Method


class AutoODGA(Detector):
    """Scores a row by its distance to ordinary rows, and to the closest row that could be bred from them.

    It needs no labels and no tuning. `selection` and `views` exist to measure what each part of the method adds.

    Parameters
    ----------
    contamination : "auto" or float in [0, 0.5]
        The share of the fitted rows to flag. "auto" finds it from the scores, and may find none.
    selection : float in [0, 0.5]
        The share of rows, the least fit ones, that do not become parents.
    views : "both", "neighbours" or "interpolation"
        Which distances count.
    rules : path or None
        A rules file, as `odga rules` drafts it. Its rules are saved with the model.
    feature_names : list of str or None
        A name for each column of a matrix, such as its word, for the reasons.
    roles, decimal, date_order, random_state, n_jobs
        As for every `Detector`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(1000, 5))
    >>> X[7, 2] = 40
    >>> np.flatnonzero(AutoODGA().fit_predict(X) == -1)
    array([7])
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = Detector._parameter_constraints | {
        "selection": [Interval(Real, 0, 0.5, closed="both")],
        "rules": [str, PathLike, None],
        "feature_names": ["array-like", None],
        "views": [StrOptions({"both", "neighbours", "interpolation"})],
    }

    def __init__(
        self,
        contamination: float | str = "auto",
        *,
        selection: float = 0.4,
        views: str = "both",
        rules: str | PathLike[str] | None = None,
        feature_names: Sequence[str] | None = None,
        roles: Mapping[str, str] | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.contamination = contamination
        self.selection = selection
        self.views = views
        self.rules = rules
        self.feature_names = feature_names
        self.roles = roles
        self.decimal = decimal
        self.date_order = date_order
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _method(self) -> Method:
        return auto_method(**self.get_params())
