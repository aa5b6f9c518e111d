"""AutoODGA without scikit-learn, for the command."""

from functools import partial
from typing import Any

from odga.detectors.auto.auto_model import AutoModel
from odga.detectors.auto.recipe import Recipe
from odga.detectors.fitting import Method
from odga.detectors.threshold import threshold_of_table

_DEFAULTS = {
    "contamination": "auto",
    "date_order": None,
    "decimal": None,
    "n_jobs": -1,
    "random_state": 0,
    "roles": None,
    "selection": 0.2,
    "views": "both",
}


def auto_method(**parameters: Any) -> Method:
    """`parameters` are any of `AutoODGA`'s."""
    given: dict[str, Any] = _DEFAULTS | parameters
    recipe = Recipe(given["selection"], given["views"] != "interpolation", given["views"] != "neighbours")
    learn = partial(AutoModel.fit, recipe=recipe)
    return Method("AutoODGA", given, learn, threshold_of_table, has_table_views=given["views"] == "both")
