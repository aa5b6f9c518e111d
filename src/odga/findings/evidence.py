"""What similar rows have, as facts. Each is an `Evidence`, and words itself only when asked."""

from enum import Enum, StrEnum
from typing import NamedTuple

from odga.encode.columns import MISSING_LEVEL, Column


class Oddity(StrEnum):
    """How a cell differs. The values follow the column's name in the title of a group of rows."""

    ABOVE = "far above similar rows"
    BELOW = "far below similar rows"
    AFTER = "long after similar rows"
    BEFORE = "long before similar rows"
    MISFIT = "does not fit the rest of the row"
    MISSING = "is missing"
    UNREADABLE = "cannot be read"
    RARE = "has a rare value"
    UNLIKE = "unlike similar rows"
    ABSENT = "absent, unlike similar rows"


class Basis(StrEnum):
    """Whose values are quoted. The values begin a clause."""

    SIMILAR = "similar rows have"  # nine in ten of them
    COMMONEST = "similar rows most often have"
    COLUMN = "its values are usually"  # where similar rows have no number, or no other cell tells which are similar
    ESTIMATE = "the other cells suggest"  # a model's range, in which none of the kept rows lies
    ALL_KEYS = "the whole column usually has"  # where it is judged within a key, which the kept rows do not share


class UsualRange(NamedTuple):
    column: Column
    low: float
    middle: float
    high: float
    basis: Basis
    oddity: Oddity
    value: str
    ends: str  # as they are shown: "40 to 78"
    key: str = ""  # the row's, such as "VendorNum 2018", if its column is judged within one

    def expected(self) -> str:
        return self.ends

    def clause(self) -> str:
        return f"{self.basis} {self.ends}" + (f" (this row: {self.key})" if self.key else "")

    def pattern(self) -> str:
        pattern = _pattern(self.oddity, self.value)
        return pattern.replace("similar rows", "most of its column") if self.basis is Basis.ALL_KEYS else pattern


class UsualValue(NamedTuple):
    usual: str | None  # "" is a blank cell; None is various values, of which none is common
    basis: Basis = Basis.SIMILAR
    oddity: Oddity = Oddity.MISFIT
    value: str = ""

    def expected(self) -> str:
        return "various values" if self.usual is None else self.usual or MISSING_LEVEL

    def clause(self) -> str:
        basis = Basis.SIMILAR if self.usual is None else self.basis
        return f"{basis} {'none' if self.usual == '' else self.expected()}"

    def pattern(self) -> str:
        return _pattern(self.oddity, self.value)


class UsualCount(NamedTuple):
    """Of a feature of a sparse matrix."""

    mean: str  # of similar rows, as it is shown
    is_zero: bool
    oddity: Oddity

    def expected(self) -> str:
        return self.mean

    def clause(self) -> str:
        return "similar rows have " + (self.mean if self.is_zero else "about " + self.mean)

    def pattern(self) -> str:
        return str(self.oddity)


class WordUse(Enum):
    """How a text's use of a word differs from that of similar rows."""

    UNUSUAL = "has", ", which similar rows seldom have"
    OVERUSED = "has", " more often than similar rows"
    SHARED = "has", ", as similar rows may"
    LACKED = "lacks", ", which similar rows often have"
    OPTIONAL = "lacks", ", as similar rows may"

    @property
    def is_present(self) -> bool:
        return self not in (WordUse.LACKED, WordUse.OPTIONAL)

    def about(self, words: str) -> str:
        """What follows the column's name."""
        verb, ending = self.value
        return f"{verb} {words}{ending}"

    def expected(self) -> str:
        return "absent" if self in (WordUse.UNUSUAL, WordUse.OPTIONAL) else "present"

    def clause(self) -> str:
        return self.about("it")

    def pattern(self) -> str:
        return "has unusual words" if self.is_present else "lacks the words of similar rows"


def _pattern(oddity: Oddity, value: str) -> str:
    return f"is {value}, {oddity}" if oddity is Oddity.UNLIKE else str(oddity)


class RaggedRow:
    def clause(self) -> str:
        return "it has more or fewer cells than the table has columns"

    def pattern(self) -> str:
        return "has too many or too few cells"

    def expected(self) -> str:
        return ""
