"""What a reader guessed, skipped or changed. Notes name lines by number, since a cell may be private."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import groupby

from odga.wording import counted, excerpt, joined, listed

_KEPT_LINES = 1000
_LISTED_RUNS = 12
_KEEP_ROWS = "--header LINE keeps every row."


class NoteKind(Enum):
    """Each kind, with its sentence."""

    ENCODING = "Read as {word} text."
    GUESSED_ENCODING = "Read as {word} text{example}. If words are garbled, give its --encoding."
    SEPARATOR = "Cells are separated by {word}."
    SHEET = "Read sheet {name}, the largest of {names}; --sheet chooses another."
    ARRAY = "Read the array {name} of {names}; --sheet chooses another."
    VECTORS = "Read the arrays {names} as columns; --sheet chooses one."
    JSON_COLUMNS = "Read the JSON object as a table of named columns."
    JSON_RECORDS = "Read the records under {name}."
    NOT_FEATURES = "Not features: {names}."
    TRANSPOSED = "Read with rows and columns exchanged."
    NO_HEADER = "Found no header, so columns are named by position; --header LINE names one."
    DOUBTFUL_HEADER = "Took {lines} as the header; --header 0 reads it as data."
    TITLES = "Skipped {lines} above the table, which starts on line {word}."
    LEGENDS = f"Skipped {{lines}} below the header, for units or a legend; {_KEEP_ROWS}"
    REPEATED_HEADER = f"Skipped the header where it comes again, on {{lines}}; {_KEEP_ROWS}"
    COMMENTS = f"Skipped lines of comments among the rows, on {{lines}}; {_KEEP_ROWS}"
    SUBTOTALS = f"Skipped rows of subtotals and their total, on {{lines}}; {_KEEP_ROWS}"
    FOOTER = f"Skipped {{rows}} of totals or notes at the end, on {{lines}}; {_KEEP_ROWS}"
    DOUBTFUL_FOOTER = "The end of the table, from {lines}, looks like a total or a footer. It was kept as data."
    EMPTY_ROWS = "Skipped {count} empty row{s}."
    LONG_ROWS = "Found more cells than columns in {rows}, on {lines}. Such a row is never repaired."
    SHORT_ROWS = "Found fewer cells than columns in {rows}, on {lines}. Such a row is never repaired."
    SWALLOWED_ROWS = "A quoted cell seems to hold other rows, from {lines} on. Look for a stray quote."
    MERGED_CELLS = "Filled {count} merged cell{s} with the value above."


@dataclass(frozen=True)
class Note:
    """One fact on how a file was read. `str(note)` is its sentence.

    Attributes
    ----------
    names : An encoding, a separator, a line, or names of sheets, arrays or columns. The chosen one comes first.
    count : How many rows or cells it is about.
    lines : The first thousand of their lines, which in a sheet are its rows.
    examples : Pairs of a column and one of its cells. Only `sentence` shows one, and only from a column it is given.
    """

    kind: NoteKind
    names: tuple[str, ...] = ()
    count: int = 0
    lines: tuple[int, ...] = ()
    examples: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return self.sentence()

    def sentence(self, quotable: Collection[str] = ()) -> str:
        """`quotable` are the columns whose cells may be shown."""
        first = self.names[0] if self.names else ""
        cells = (f", in which one cell is {excerpt(cell)}" for column, cell in self.examples if column in quotable)
        return self.kind.value.format(
            word=first,
            name=excerpt(first),
            names=listed(self.names),
            count=f"{self.count:,}",
            s="" if self.count == 1 else "s",
            rows=counted(self.count, "row"),
            lines=self._lines_in_words(),
            example=next(cells, ""),
        )

    def _lines_in_words(self) -> str:
        """Such as "lines 2, 5 to 9 and 30 more"."""
        runs = [[line for _, line in run] for _, run in groupby(enumerate(self.lines), lambda pair: pair[1] - pair[0])]
        words, n_named = list[str](), 0
        for run in runs[:_LISTED_RUNS]:
            words += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run)
            n_named += len(run)
        if n_named < self.count:
            words.append(f"{self.count - n_named:,} more")
        return f"line{'' if self.count == 1 else 's'} {joined(words)}"


def note_on(kind: NoteKind, lines: Iterable[int]) -> tuple[Note, ...]:
    """The note on these lines, or none if there are none."""
    found = list(lines)
    return (Note(kind, (), len(found), tuple(map(int, found[:_KEPT_LINES]))),) if found else ()


def note_of_count(kind: NoteKind, count: int) -> tuple[Note, ...]:
    return (Note(kind, count=count),) if count else ()


def merged_notes(batches: Iterable[Sequence[Note]]) -> list[Note]:
    """The notes on a file, from those on its batches, which each repeat the notes on the file's start."""
    merged: dict[tuple[NoteKind, tuple[str, ...]], Note] = {}
    for notes in batches:
        for note in notes:
            key = note.kind, note.names
            known = merged.get(key)
            if known is None or (note.examples and not known.examples):
                merged[key] = note
            elif not note.lines or note.lines != known.lines:
                lines = (known.lines + note.lines)[:_KEPT_LINES]
                merged[key] = replace(known, count=known.count + note.count, lines=lines)
    return list(merged.values())
