"""A rare spelling beside a frequent one: of a whole cell, or of one of its words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, Prefix
from rapidfuzz.process import cdist

from odga.cells.edits import Edit
from odga.cells.expectation import ODD, ColumnExpectation, Facts, Reading
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_VALUES
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import Counts
from odga.kernels.matrix import Array
from odga.parsing.booleans import parse_boolean
from odga.parsing.levels import key_hashes, level_keys
from odga.stored import stored
from odga.wording import shortened

MOST_SPELLINGS = 2000
_LENGTHS_FOR_EDITS = 2, 5  # the least that a text must have for one edit, and for two
_MOST_EDITS, _LONGEST, _PAIRS_AT_ONCE = len(_LENGTHS_FOR_EDITS), 500, 2**22
_LEAST_COVERED = 0.08  # of the rows
_WORD = r"\p{L}{4,}"
_MOST_WORDS = 12  # in a cell, on average. Nobody wants the spelling of comments checked.


class Nearest(NamedTuple):
    """For some texts."""

    meant: Array  # the place of the nearest spelling that is much more frequent, or -1
    edits: Array  # 0 where only case or spacing differs
    counts: Array  # of the text itself
    rivals: Array  # other spellings that are as near, of any frequency


@stored("lexicon of a column")
@dataclass(frozen=True)
class Lexicon(ColumnExpectation):
    family, kind = "spelling", CellKind.TYPO

    column: str
    spellings: pl.Series  # the frequent values as they are mostly written, the most frequent first
    counts: Array
    written: Counts  # of the texts that occur twice, exactly as they stand
    rows_per_sampled: float
    # Of the sample's rare values: how many are one edit from each spelling, and which share that makes in all.
    variants: Array | None = None
    near_share: float = np.nan
    crowding: float = np.nan  # the share of the spellings that are one edit from another

    @classmethod
    def fit(cls, column: str, texts: pl.Series, counts: Array, rows_per_sampled: float) -> "Lexicon | None":
        """From distinct texts."""
        levels: dict[str, list[tuple[int, str]]] = {}
        for key, text, count in zip(level_keys(texts), texts, counts.tolist(), strict=True) if counts.max() > 1 else ():
            if key and count > 1 and len(text) <= _LONGEST:
                levels.setdefault(key, []).append((-count, text))
        frequent = sorted(map(min, levels.values()))[:MOST_SPELLINGS]
        totals = -np.array([count for count, _ in frequent], np.int64)
        # Every unseen value costs a search, which a column of mostly unique values would not repay.
        if totals.sum() < _LEAST_COVERED * counts.sum() or not frequent:
            return None
        written = Counts.of(key_hashes(texts), counts, fewest=2)
        lexicon = cls(column, pl.Series([text for _, text in frequent]), totals, written, rows_per_sampled)
        rare = texts.filter((counts <= 2) & (texts != "").to_numpy()).sort()
        near = lexicon.nearest(rare.gather_every(1 + len(rare) // MOST_SPELLINGS))
        meant = near.meant[(near.meant >= 0) & (near.edits == 1)]
        crowded = lexicon.nearest(lexicon.spellings.filter(totals > 2).head(_LONGEST))
        shares = len(meant) / (len(near.meant) + 1), float(np.sum(crowded.rivals > 0) / (len(crowded.rivals) + 1))
        return replace(
            lexicon, variants=np.bincount(meant, minlength=len(totals)), near_share=shares[0], crowding=shares[1]
        )

    def read(self, rows: CellRows, column: str) -> Reading:
        texts, among = rows.distinct(column)
        near = self.nearest(texts)
        if rows.column(column).role == "boolean":  # True is true, and Y is no slip of N.
            near.meant[(near.edits == 0) | np.isfinite([parse_boolean(text) for text in texts])] = -1
        return self.reading(texts, near, among, texts)

    def reading(self, texts: pl.Series, near: Nearest, among: Array, cells: pl.Series) -> Reading:
        """`among` is each row's place among the texts, and `cells` are the cells that hold each text."""
        lengths = texts.str.len_chars().to_numpy()
        misfit = (near.meant >= 0) * (ODD + np.log(self.counts[near.meant] / near.counts) / (near.edits + 1))

        def meant() -> list[str | None]:
            return [self._spellings[place] if place >= 0 else None for place in near.meant.tolist()]

        def proposal() -> pl.Series:
            pairs = zip(cells, texts, meant(), strict=True)
            return pl.Series([new and cell.replace(old, new, 1) for cell, old, new in pairs], dtype=pl.String)[among]

        def facts() -> Facts:
            figures = {
                "edits": near.edits,
                "edits for each letter": near.edits / np.maximum(lengths, 1),
                "respelt": (near.edits == 0) & (lengths > 2),  # In a short code, a capital may mean something.
                "count": near.counts,
                "count of meant": self.counts[near.meant],
                "times rarer": self.counts[near.meant] / near.counts,
                "rivals": near.rivals,
                "variants": np.nan if self.variants is None else self.variants[near.meant],
            } | dict(zip(Edit._fields, np.array(list(map(Edit.between, texts, meant())), float).T, strict=True))
            known = {name: np.where(near.meant >= 0, values, np.nan)[among] for name, values in figures.items()}
            return known | {"length": lengths[among], "near share": self.near_share, "crowding": self.crowding}

        def remark(row: int) -> Remark:
            own = int(among[row])
            return self._remark(int(near.meant[own]), texts[own] * (texts[own] != cells[own]), not near.edits[own])

        return Reading(misfit[among], facts, remark, proposal)

    def nearest(self, texts: pl.Series) -> Nearest:
        keys, counts = level_keys(texts), np.maximum(self.written[key_hashes(texts)], 1)
        meant, edits, rivals = np.full(len(texts), -1), np.zeros(len(texts)), np.zeros(len(texts))
        is_asked = keys.str.len_chars().is_between(1, _LONGEST)
        # Where most codes are one digit from another, as customers' are, that says nothing of a well-formed one.
        if 2 * np.fmax(self.crowding, self.near_share) > 1:
            is_asked &= ~keys.str.replace_all(r"\d+", "9").is_in(self._code_forms)
        asked = np.flatnonzero(is_asked.to_numpy())
        for some in np.array_split(asked, 1 + len(asked) * len(self._keys) // _PAIRS_AT_ONCE) if len(asked) else ():
            gaps = self._edits(keys.gather(some))
            # A lone letter is one edit from every other, and short words are two from many, as Oita is from Lima.
            lengths = keys.gather(some).str.len_chars().to_numpy()
            reach = np.searchsorted(_LENGTHS_FOR_EDITS, lengths, "right")
            rows, places = np.nonzero(gaps <= reach[:, None])
            exact = gaps[rows, places]
            rivals[some] = np.bincount(rows, exact == 1, len(some))
            # The more rows hold a spelling, the likelier it is a value of its own, as the blood group A- is.
            own = counts[some][rows]
            is_likely = self.counts[places] >= own * np.maximum(2, np.sqrt(own) * (exact > 0))
            # In a short code the capitals count too: Fa is no slip of TA.
            short = np.flatnonzero(is_likely & (exact > 0) & (lengths[rows] <= _LENGTHS_FOR_EDITS[-1]))
            pairs = zip(texts[some[rows[short]]], self.spellings[places[short]], strict=True) if len(short) else ()
            is_likely[short] = np.array([OSA.distance(*map(str.strip, pair)) for pair in pairs]) <= reach[rows[short]]
            order = np.flatnonzero(is_likely)[np.lexsort((places[is_likely], exact[is_likely]))][::-1]
            meant[some[rows[order]]], edits[some[rows[order]]] = places[order], exact[order]
        # Among many short codes, as of countries, UM is no slip of US: it is as near to several others.
        if 2 * self.crowding > 1 and len(self.counts) > FEW_VALUES and 2 * self.counts[0] < self.counts.sum():
            for place in np.flatnonzero((meant >= 0) & (edits > 0) & (rivals > 2)).tolist():
                if _letter_form(texts[place]) in self._letter_forms:
                    meant[place] = -1
        return Nearest(meant, edits, counts, rivals)

    def _edits(self, keys: pl.Series) -> Array:
        """Keys by spellings. A start that they share, as addresses do, is slow to compare and changes no distance."""
        first, last = min(self._keys, default=""), max(self._keys, default="")
        start, gaps = first[: Prefix.similarity(first, last)], np.empty((len(keys), len(self._keys)), np.uint8)
        has_start = keys.str.starts_with(start).to_numpy()
        for cut, rows in (len(start), has_start), (0, ~has_start):
            if rows.any():
                own, others = keys.filter(rows).str.slice(cut).to_list(), [key[cut:] for key in self._keys]
                gaps[rows] = cdist(own, others, scorer=OSA.distance, score_cutoff=_MOST_EDITS, dtype=np.uint8)
        return gaps

    def _remark(self, meant: int, word: str, is_respelt: bool) -> Remark:
        """`word` is the misspelt one, if it is not the whole cell."""
        spelling, count = shortened(self._spellings[meant]), self.counts[meant] * self.rows_per_sampled
        times = f"{count:,.0f}" if self.rows_per_sampled == 1 else f"about {float(f'{count:.2g}'):,.0f}"
        subject = f'"{shortened(word)}" is ' * bool(word)
        how = "only its capitals or spaces differ from" if is_respelt else f"{subject}probably a typing error for"
        words = f'{how} "{spelling}", which occurs {times} times'
        return Remark(words, "misspelt", spelling)

    @cached_property
    def _keys(self) -> list[str]:
        return level_keys(self.spellings).to_list()

    @cached_property
    def _letter_forms(self) -> set[str]:
        """Of the spellings that are short and in capitals, as such codes are."""
        return {_letter_form(text) for text in self._spellings if len(text) <= 3 and text == text.upper()}

    @cached_property
    def _code_forms(self) -> list[str]:
        return list({form for key in self._keys if "9" in (form := re.sub(r"\d+", "9", key))})

    @cached_property
    def _spellings(self) -> list[str]:
        return self.spellings.to_list()


@stored("lexicon of words")
@dataclass(frozen=True)
class WordLexicon(Lexicon):
    """It counts the distinct cells that hold each word, and judges a cell by its worst one."""

    family = "word"

    def read(self, rows: CellRows, column: str) -> Reading:
        cells, among = rows.distinct(column)
        owners, words = _words(cells)
        distinct = words.unique().append(pl.Series([""]))
        near = self.nearest(distinct)
        places = words.cast(pl.Enum(distinct)).to_physical().to_numpy()
        is_near = (near.meant >= 0) & (near.edits > 0)
        badness = (is_near * self.counts[near.meant] / near.counts / np.maximum(near.edits, 1) ** ODD)[places]
        order, worst = np.argsort(badness, kind="stable"), np.full(len(cells), len(distinct) - 1)
        order = order[badness[order] > 0]
        worst[owners[order]] = places[order]
        return self.reading(distinct.gather(worst), Nearest(*(part[worst] for part in near)), among, cells)


def _letter_form(text: str) -> str:
    return "".join("A" if letter.isupper() else "9" if letter.isdecimal() else letter for letter in text)


def fit(sample: CellRows, column: str, rows_per_sampled: float) -> Iterator[Lexicon | None]:
    texts, among = sample.distinct(column)
    yield Lexicon.fit(column, texts, np.bincount(among), rows_per_sampled)
    words = _words(texts)[1]
    if FEW_VALUES < len(texts) < len(words) <= _MOST_WORDS * len(texts):
        counted = words.alias("word").value_counts()
        yield WordLexicon.fit(column, counted["word"], counted["count"].to_numpy().astype(np.int64), rows_per_sampled)


def _words(cells: pl.Series) -> tuple[Array, pl.Series]:
    words = pl.DataFrame({"word": cells.str.extract_all(_WORD)}).with_row_index().explode("word").drop_nulls()
    return words["index"].to_numpy(), words["word"]
