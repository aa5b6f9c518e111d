"""A level that is wrong for its key, or for the measurements."""

import numpy as np

from odga.encode.table_cells import WholeTable


def fit(table: WholeTable, rng: np.random.Generator) -> None:
    """Learns nothing yet."""
