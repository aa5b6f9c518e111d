"""A number or a moment that is wrong for its group, its date or its partner column. docs/context.md has the method."""

from odga.cells.context.fitting import fit
from odga.cells.context.view import ContextView

__all__ = ["ContextView", "fit"]
