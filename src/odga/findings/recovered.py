"""A model of format 1 kept only its references' scaled cells. Their values are recovered as far as those tell."""

from dataclasses import replace

import numpy as np

from odga.findings.describer import Describer
from odga.findings.profile import Profile
from odga.findings.references import References
from odga.findings.values import MISSING, NUMBER, OTHER, Values
from odga.kernels.matrix import Array


def values_and_profile(describer: Describer, references: References) -> tuple[Values, Profile]:
    if references.values is not None and references.profile is not None:
        return references.values, references.profile
    space, cells = describer.encoder.space, references.cells
    numbers = np.zeros((len(cells), len(describer.compared)))
    states = np.full(numbers.shape, NUMBER, np.int32)
    states[:, describer.has_role("category")] = OTHER
    commonest: dict[int, list[int]] = {}
    if (scale := space.cells) is not None:
        for cell, feature in enumerate(space.unscaled_features(scale.placed.columns).tolist()):
            place = int(describer.cell_places[cell])
            column = describer.compared_columns[place]
            if column.role == "category":
                level = feature - int(describer.cell_columns[cell])
                state = level if level < len(column.values) else OTHER if level == len(column.values) else MISSING
                states[cells[:, cell] != 0, place] = state
                if np.isinf(scale.spreads[cell]):
                    commonest.setdefault(place, []).append(state)
                continue
            if column.role == "date":  # Only the ends of the usual dates were kept.
                numbers[:, place] = np.resize(scale.usual_dates[:, scale.dates == cell], len(cells))
            else:
                numbers[:, place] = _without_noise(scale.values(cells[:, cell], cell), scale.spreads[cell])
            if column.role == "boolean":
                states[:, place] = numbers[:, place] >= 0.5
            states[np.isnan(cells[:, cell]), place] = MISSING
    # The commonest levels have no weight, so a row without a mark is known only where there is one such level.
    for place, found in commonest.items():
        if len(found) == 1:
            states[states[:, place] == OTHER, place] = found[0]
    values = Values(numbers, states)
    profile = Profile.of(describer, values, None)
    levels = {name: counts.copy() for name, counts in profile.levels.items()}
    for place, found in commonest.items():
        for state in (state for state in found if state >= 0):
            counts = levels[describer.compared_columns[place].name]
            counts[state] = counts[state] or profile.others[place] // len(found)
    return values, replace(profile, levels=levels)


def _without_noise(numbers: Array, spread: float) -> Array:
    """Cells are float32, and a 0 should not come back as 1e-8."""
    return np.where(np.abs(numbers) < 1e-6 * spread, 0.0, numbers)
