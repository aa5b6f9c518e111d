"""What the user's verdicts have taught a model."""

from odga.verdicts.scored import Scored
from odga.verdicts.verdicts import MOST_VERDICTS, Verdicts, check_count, learn

__all__ = ["MOST_VERDICTS", "Scored", "Verdicts", "check_count", "learn"]
