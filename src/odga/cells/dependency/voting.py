"""A value that is wrong for its key. Where rules disagree, they vote on which cell is to blame."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA

from odga.cells.cell_checks import Doubt, Doubted, places_in
from odga.cells.dependency.blaming import KeyDoubt
from odga.cells.dependency.corrections import BLANK, Corrections
from odga.cells.dependency.rules import Rule, Votes
from odga.cells.suspects import SUSPECT, CellKind, Proof
from odga.encode.series import as_text
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.stored import stored


@dataclass(frozen=True)
class OtherRowsOfKey:
    key: str
    key_value: str
    usual: str | None  # None where the model does not keep it
    support: int
    others: int

    def clause(self) -> str:
        rows = (
            f"the other {self.others:,}"
            if self.support >= self.others
            else f"{self.support:,} of the other {self.others:,}"
        )
        have = "share another value" if self.usual is None else f"have {self.usual}" if self.usual else "are blank"
        return f"{rows} rows of {self.key} {self.key_value} {have}"

    def pattern(self) -> str:
        return f"unlike the other rows of its {self.key}"

    def expected(self) -> str:
        return self.usual or ""


@stored("spellings")
@dataclass(frozen=True)
class Spellings:
    """The commonest way to write each of a column's usual values."""

    values: Array  # sorted hashes
    texts: pl.Series

    @classmethod
    def of(cls, counts: pl.DataFrame, usual: Array) -> "Spellings":
        counts = counts.filter(pl.col("value").is_in(pl.Series(usual).implode()))
        best = counts.sort("value", "n", "text", descending=[False, True, False]).unique(
            "value", keep="first", maintain_order=True
        )
        return cls(best["value"].to_numpy(), best["text"])

    def texts_of(self, values: Array) -> list[str | None]:
        places, is_known = places_in(self.values, values)
        return [self.texts[place] if known else None for place, known in zip(places.tolist(), is_known, strict=True)]


@stored("rules")
@dataclass(frozen=True)
class Rules:
    rules: tuple[Rule, ...]
    spellings: dict[str, Spellings]
    corrections: Corrections
    key_doubt: KeyDoubt = field(default_factory=KeyDoubt)
    dissent: float = 0.3  # this much support for a third value leaves the suggestion unsure
    listed: float = SUSPECT
    unsure: float = 0.85
    most_confident: float = 0.999

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        rules = [rule for rule in self.rules if rule.key in rows and rule.column in rows]
        names = {name for rule in rules for name in (rule.key, rule.column)}
        values = {name: self.corrections.values(rows, name) for name in names}
        is_open = np.zeros(len(rows), bool)
        for rule in rules:
            is_open |= rule.disagrees(values[rule.key], rows.keys(rule.column))
        if not len(places := np.flatnonzero(is_open)):
            return
        values = {name: hashes[places] for name, hashes in values.items()}
        votes = [rule.votes(values[rule.key], values[rule.column]) for rule in rules]
        for rule, vote in zip(rules, votes, strict=True):
            for name, causes in rule.exceptions.items():
                vote.strength[np.isin(rows.keys(name)[places], causes) if name in rows else slice(None)] = 0
        votes = self.key_doubt.weighed(rules, votes, values)
        for column in dict.fromkeys(rule.column for rule in rules):
            own = [place for place, rule in enumerate(rules) if rule.column == column]
            stacked = Votes(*map(np.stack, zip(*(votes[place] for place in own), strict=True)))
            yield from self._of_column(rows, places, values[column], [rules[place] for place in own], stacked)

    def _elect(self, meant: Array, rules: list[Rule], votes: Votes) -> tuple[Array, Array, Array]:
        """For each row: the value with the most backing, the rule that speaks for it, and the confidence."""

        def backing(speaks: Array) -> Array:
            return np.asarray(1 - np.where(speaks, 1 - votes.strength, 1).prod(axis=0))

        backings = np.stack([backing(votes.usual == candidate) for candidate in votes.usual])
        speaker = np.where(backings == backings.max(axis=0), votes.strength, -1).argmax(axis=0)
        value = votes.usual[speaker, np.arange(len(meant))]
        is_for, is_own = votes.usual == value, votes.usual == meant
        confidences = backing(is_for) * (1 - backing(is_own & ~is_for))
        is_tight = np.array([[rule.repairs] for rule in rules])
        is_sure = (backing(is_for & is_tight) > self.unsure) & (backing(~is_own & ~is_for) < self.dissent)
        is_sure &= value != BLANK  # A rule deletes nothing.
        return value, speaker, np.minimum(confidences, np.where(is_sure, self.most_confident, self.unsure))

    def _of_column(
        self, rows: TableCells, places: Array, meant: Array, rules: list[Rule], votes: Votes
    ) -> Iterator[Doubted]:
        column = rules[0].column
        written = rows.keys(column)[places]
        value, speaker, confidences = self._elect(meant, rules, votes)
        found = np.flatnonzero((confidences >= self.listed) & (value != written))
        texts = self.spellings[column].texts_of(value[found]) if column in self.spellings else [None] * len(found)
        keys = [as_text(rows.series(rule.key).gather(places[found])).to_list() for rule in rules]
        for index, row in enumerate(found.tolist()):
            rule, text = speaker[row], "" if value[row] == BLANK else texts[index]
            support, total = int(votes.support[rule, row]), int(votes.total[rule, row])
            evidence = OtherRowsOfKey(rules[rule].key, keys[rule][index], text, support, max(total - 1, support))
            kind = CellKind.MISSING if written[row] == BLANK else CellKind.DEPENDENCY
            kind = CellKind.TYPO if meant[row] == value[row] else kind
            confidence = min(confidences[row], self.unsure) if text is None else confidences[row]
            old = rows.text(column)[int(places[row])] or ""
            looks_alike = kind is CellKind.TYPO or (len(old) > 8 and OSA.normalized_similarity(old, text or "") > 0.75)
            proof = Proof.WITNESSES if looks_alike and confidence > self.unsure else Proof.NONE
            yield Doubted(column, places[row : row + 1], Doubt(kind, float(confidence), text, evidence, proof))
