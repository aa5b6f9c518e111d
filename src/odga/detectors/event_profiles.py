"""`EventProfiles`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from odga.detectors.dask_collections import is_dask
from odga.detectors.fork import fork_safe
from odga.encode.frames import as_frame
from odga.encode.sampling import SAMPLE_ROWS
from odga.errors import InputError
from odga.events.columns import LogColumns
from odga.events.log import BUCKET_EVENTS, Log, dealt
from odga.events.profiler import Profiler
from odga.findings.table import table_like
from odga.kernels.spill import Spill
from odga.parsing import Spelling


class EventProfiles(BaseEstimator):  # type: ignore[misc]
    """Turns a table of events into a table with one row for each user, machine or vendor, for `AutoODGA`.

    The rows come in the order of each entity's first event, and begin with its key and its number of events.

    Parameters
    ----------
    per : str or list of str
        The column or columns that say whose each event is.
    roles, decimal, date_order
        As for every `Detector`. The role "group" names the item, and "time" the time.

    Examples
    --------
    >>> events = pl.DataFrame({"job": [1, 1, 2, 2, 3], "step": ["start", "end", "start", "end", "start"]})
    >>> EventProfiles(per="job").fit_transform(events).select("job", "events").rows()
    [(1, 2), (2, 2), (3, 1)]
    """

    def __init__(
        self,
        per: str | Sequence[str],
        *,
        roles: Mapping[str, str] | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
    ) -> None:
        self.per = per
        self.roles = roles
        self.decimal = decimal
        self.date_order = date_order

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what is usual. `X` is a pandas, Polars, Arrow or Dask table, and `y` is ignored."""
        per = [self.per] if isinstance(self.per, str) else list(map(str, self.per))
        if not per:
            raise InputError("per must name the column that says whose each event is.")
        self.profiler_ = fork_safe(_fit, X, per, self.roles or {}, self._spelling)
        self.roles_ = self.profiler_.columns.roles
        return self

    def transform(self, X: Any) -> Any:
        """The profiles: a pandas or Arrow table if `X` is one, and a Polars one otherwise."""
        check_is_fitted(self)
        return fork_safe(_transform, X, self.profiler_, self._spelling)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X).transform(X)

    @property
    def _spelling(self) -> Spelling:
        return Spelling(self.decimal, self.date_order)


def _fit(X: Any, per: list[str], roles: Mapping[str, str], spelling: Spelling) -> Profiler:
    with _log(X, lambda sample: LogColumns.infer(sample, per, roles, spelling)) as (columns, log):
        return Profiler.fit(columns, log)


def _transform(X: Any, profiler: Profiler, spelling: Spelling) -> Any:
    with _log(X, lambda sample: profiler.columns.respelled(sample, spelling)) as (_, log):
        return table_like(X, profiler.profiles(log))


@contextmanager
def _log(X: Any, columns_of: Callable[[pl.DataFrame], LogColumns]) -> Iterator[tuple[LogColumns, Log]]:
    def frame_of(part: Any) -> pl.DataFrame:
        if (frame := as_frame(part)) is None:
            raise InputError("Events must be a table with named columns.")
        return frame

    is_lazy = is_dask(X) and hasattr(X, "columns")
    sample = frame_of(
        X.sample(frac=min(1, SAMPLE_ROWS / max(len(X), 1)), random_state=0).compute().sort_index() if is_lazy else X
    )
    parts = (frame_of(part.compute()) for part in X.partitions) if is_lazy else sample.iter_slices(BUCKET_EVENTS)
    columns, n_events = columns_of(sample), len(X) if is_lazy else len(sample)

    def batches() -> Iterator[dict[int, bytes]]:
        start = 0
        for part in parts:
            yield dealt(columns.encode(part, start), n_events)
            start += len(part)

    with Spill() as spill:
        yield columns, Log(batches(), spill)
