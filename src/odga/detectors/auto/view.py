"""The views. Each measures one way of being strange, and knows nothing of the others or of the threshold."""

from typing import Protocol, TypeVar

from odga.kernels.matrix import Array

Rows_contra = TypeVar("Rows_contra", contravariant=True)
Blame_co = TypeVar("Blame_co", covariant=True)


class View(Protocol[Rows_contra, Blame_co]):
    """A stored dataclass. A view of points gives a `Blame`; a view of `TableCells` gives a list of `Suspect`."""

    def surprise(self, rows: Rows_contra) -> Array:
        """One per row, on the scale of `odga.surprise`. It depends on that row and the view alone.

        A view that feeds a `Combiner` may have several measures, and gives measures by rows.
        """

    def blame(self, rows: Rows_contra) -> Blame_co: ...
