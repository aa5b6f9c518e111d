"""Typing errors, broken patterns, other units, and codes for "unknown"."""

import numpy as np

from odga.encode.table_cells import WholeTable


def fit(table: WholeTable, rng: np.random.Generator) -> None:
    """Learns nothing yet."""
