"""Models of format 2. What they learnt of their cells becomes expectations, which today's judge weighs."""

from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from odga.cells.expectation import Expectation
from odga.cells.judge import trained_judge
from odga.cells.rows import CellRows
from odga.cells.table_views import TableViews
from odga.store.format_2.checks import from_check
from odga.store.format_2.columns import from_kept_rows, kept_rows, styles_of
from odga.store.format_2.contexts import from_contexts
from odga.stored import CLASSES

_PREFIX = "format 2 "


def to_format_3(manifest: dict[str, Any]) -> dict[str, Any]:
    """The parts that have no class any more are read as plain namespaces, and converted once their arrays are there."""
    model = manifest["model"]
    if "table_views" in (fields := model["fields"]):
        model = {"tag": f"{_PREFIX}model", "fields": fields | {"table_views": _as_namespaces(fields["table_views"])}}
    return manifest | {"version": 3, "model": model}


def _as_namespaces(node: Any) -> Any:
    match node:
        case {"tag": tag, "fields": fields}:
            return {
                "tag": f"{_PREFIX}part",
                "fields": {name: _as_namespaces(part) for name, part in fields.items()} | {"tag": tag},
            }
        case {"mapping": items}:
            return {"mapping": {key: _as_namespaces(item) for key, item in items.items()}}
        case list():
            return list(map(_as_namespaces, node))
    return node


def _model(table_views: Any, **fields: Any) -> Any:
    model = CLASSES["model"](**fields)
    if not table_views.views:
        return model
    sample = kept_rows(model)
    checks = [check for view in table_views.views for check in getattr(view, "checks", ())]
    with np.errstate(all="ignore"):
        expectations = tuple(
            each
            for each in _expectations(table_views.views, checks, sample, model)
            if not (each.family == "spelling" and sample.is_measured(each.columns[0]))  # A date is no typo of another.
        )
        styles = styles_of(sample, table_views.views, checks)
    size = model.references.profile.n_rows, len(model.roles)
    return replace(
        model, table_views=TableViews(expectations, styles, trained_judge(), size, minorities=table_views.minorities)
    )


def _expectations(views: Any, checks: Any, sample: CellRows, model: Any) -> Iterator[Expectation]:
    yield from from_kept_rows(sample, model)
    for check in checks:
        yield from from_check(check, sample, model.references.profile.n_rows)
    for view in views:
        yield from from_contexts(getattr(view, "contexts", ()), sample, model.references.profile.n_rows)


CLASSES[f"{_PREFIX}part"], CLASSES[f"{_PREFIX}model"] = SimpleNamespace, _model  # type: ignore[assignment]
