"""A number or a moment that is wrong for its group, its date or its partner column."""

import numpy as np

from odga.encode.table_cells import WholeTable


def fit(table: WholeTable, rng: np.random.Generator) -> None:
    """Learns nothing yet."""
