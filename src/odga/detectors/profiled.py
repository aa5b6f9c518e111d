"""A model of a matrix, of a wide table or of an older format has no deliveries. Its profile stands in for one."""

from dataclasses import replace

import numpy as np

from odga.deliveries.columns import DATE_SHARES, with_numbers
from odga.deliveries.delivery import ColumnFigures, Delivery, Readings
from odga.deliveries.measuring import FITTED_DATA
from odga.deliveries.scales import share_reading
from odga.findings.clues import column_name
from odga.findings.describer import Describer
from odga.findings.profile import SHARES, Profile
from odga.kernels.matrix import Array

_MOST_NUMBERS = 1000
_DOUBT = 0.1  # of a figure that quantiles tell only roughly


def profiled_delivery(describer: Describer, profile: Profile) -> Delivery:
    n = profile.n_rows
    columns = {
        name: ColumnFigures(n - count, {"missing": share_reading(count, n)}) for name, count in profile.blanks.items()
    }
    for place, (key, column) in enumerate(zip(describer.compared_keys, describer.compared_columns, strict=True)):
        missing, others, quantiles = profile.missing[place], profile.others[place], profile.quantiles[:, place]
        counts = profile.levels.get(column.name, np.empty(0))
        n_values = int(n - missing - (column.role != "category") * others - bool(column.gap_words) * counts.sum())
        figures = {"missing": share_reading(missing + bool(column.gap_words) * counts.sum(), n)}
        if column.role == "category":
            figures["new"] = share_reading(others + counts[counts <= 2].sum(), n_values)
        else:
            figures["unreadable"] = share_reading(others, n)
        found = ColumnFigures(n_values, figures)
        if column.values and n_values:
            levels = {level: share_reading(count, n_values) for level, count in zip(column.values, counts, strict=True)}
            found = replace(found, levels=dict(sorted(levels.items(), key=lambda level: -level[1][0])))
        elif column.role == "date" and n_values:
            found = replace(found, dates=tuple(np.interp(DATE_SHARES, SHARES, quantiles).tolist()))
        elif column.role == "number" and n_values:
            found = _with_quantiles(found, quantiles, int(profile.nonzeros[place]))
        columns[column_name(key)] = found
    return Delivery(FITTED_DATA, columns)


def _with_quantiles(found: ColumnFigures, quantiles: Array, n_nonzeros: int) -> ColumnFigures:
    zeros = share_reading(found.n_values - n_nonzeros, found.n_values)
    if n_nonzeros:
        numbers = np.interp(np.linspace(0, 1, min(n_nonzeros, _MOST_NUMBERS)), SHARES, quantiles)
        own = with_numbers(found, numbers, np.zeros(len(numbers), int))
        tied = np.unique(numbers, return_counts=True)[1].max() / len(numbers) * n_nonzeros
        figures: Readings = {name: own.figures[name] for name in ("size", "middle") if name in own.figures}
        figures["commonest"] = (*share_reading(max(tied, found.n_values - n_nonzeros), found.n_values)[:2], _DOUBT)
        if "size" in figures:  # The further apart the quantiles are, the less they tell of the sizes between.
            figures["size"] = (*figures["size"][:2], _DOUBT * float(np.log(np.abs(numbers[numbers != 0])).std()))
        found = replace(own, figures=found.figures | figures)
    return replace(found, figures=found.figures | {"zeros": zeros})
