"""What each column of a log says about an event: whose it is, what it touched, how much, and when."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from odga.encode.columns import Column
from odga.encode.identifiers import Named, named_as
from odga.encode.names import places_of
from odga.encode.sampling import SAMPLE_ROWS, drawn_rows
from odga.encode.schema import Schema
from odga.encode.series import as_text
from odga.encode.table_cells import TableCells
from odga.errors import InputError
from odga.parsing import Spelling
from odga.stored import stored
from odga.wording import joined

ENTITY, ROW, TIME = "entity", "row", "time"
_LABELS = ("category", "group", "identifier", "text")
_ITEM_NAME = re.compile(r"(?i)(item|product|movie|film|book|song|track|page|event|question|port|status)[ _]?(id)?")
_MOST_LABELS = 8
# Of the entities' values. An invoice number belongs to one entity, but for chance.
_LEAST_SHARED, _LEAST_SHARED_CODES = 0.05, 0.3


@stored("log columns")
@dataclass(frozen=True)
class LogColumns:
    keys: tuple[str, ...]
    labels: tuple[str, ...]  # the first is the item
    texts: tuple[str, ...]  # labels that are messages, which count as the same if only their numbers differ
    schema: Schema  # of the numbers, and of the time
    roles: dict[str, str]  # of all columns, as they are shown

    @classmethod
    def infer(
        cls, sample: pl.DataFrame, per: Sequence[str], given: Mapping[str, str], spelling: Spelling
    ) -> "LogColumns":
        places = places_of(list(dict.fromkeys(per)), sample.columns, why="so its events cannot be grouped by it.")
        keys = tuple(sample.columns[place] for place in places)
        if len(sample) > SAMPLE_ROWS:
            sample = sample[np.sort(drawn_rows(len(sample), SAMPLE_ROWS, np.random.default_rng(0)))]
        guessed = Schema.infer(sample, dict.fromkeys(keys, "identifier") | dict(given), spelling)
        roles, told = guessed.roles, {sample.columns[place] for place in places_of(list(given), sample.columns)}
        if ignored := [key for key in keys if roles[key] == "ignore"]:
            raise InputError(f'Column "{ignored[0]}" cannot be ignored: it says whose each event is.')
        for name in roles.keys() - told:
            if _ITEM_NAME.fullmatch(name) and _is_whole(sample[name]):
                roles[name] = "category"
        texts = tuple(name for name, role in roles.items() if role == "text")
        labels = _chosen_labels(sample, keys, roles, told)
        dates = [column for column in guessed.columns if column.role == "date" or roles[column.name] == "time"]
        times = sorted(dates, key=lambda column: roles[column.name] != "time")[:1]
        numbers = [column for column in guessed.columns if roles[column.name] in ("number", "boolean")]
        if not (labels or numbers or times):
            raise InputError(f"The table has nothing to describe each {joined(keys)} by: no category, number or date.")
        used = dict.fromkeys(labels, "category") | dict.fromkeys(labels[:1], "item") | dict.fromkeys(keys, "entity")
        used |= {column.name: column.role for column in numbers} | {column.name: "time" for column in times}
        shown = {
            name: used.get(name, role if role in ("ignore", "empty") else "identifier") for name, role in roles.items()
        }
        columns = (*numbers, *times)
        return cls(keys, labels, texts, Schema(tuple((each.name, each.role) for each in columns), columns), shown)

    @property
    def numbers(self) -> list[Column]:
        return [column for column in self.schema.columns if self.roles[column.name] != "time"]

    @property
    def time(self) -> Column | None:
        return next((column for column in self.schema.columns if self.roles[column.name] == "time"), None)

    @property
    def entities(self) -> str:
        return plural(self.keys[0]) if len(self.keys) == 1 else "entities"

    def respelled(self, sample: pl.DataFrame, spelling: Spelling) -> "LogColumns":
        """For another file. A missing column is named now, before the long work."""
        places_of([*self.keys, *self.labels], sample.columns)
        return replace(self, schema=self.schema.respelled(sample, spelling))

    def keys_in(self, frame: pl.DataFrame) -> pl.DataFrame:
        return _keys(frame, self.keys)

    def encode(self, frame: pl.DataFrame, start: int) -> pl.DataFrame:
        """The events that have an entity, in columns that go by their part and place: key0, label0, number0."""
        keys, cells = self.keys_in(frame), TableCells(self.schema, frame)
        columns = {ENTITY: keys.hash_rows(), ROW: pl.int_range(start, start + len(frame), eager=True)}
        columns |= {f"key{at}": key for at, key in enumerate(keys)}
        for at, place in enumerate(places_of(self.labels, frame.columns)):
            columns[f"label{at}"] = _labels(frame.to_series(place), self.labels[at] in self.texts)
        for at, column in enumerate(self.schema.columns):
            values = cells.numbers(column.name)
            columns[TIME if column is self.time else f"number{at}"] = pl.Series(
                np.where(np.isinf(values), np.nan, values)
            )
        return pl.DataFrame(columns).filter(pl.any_horizontal(pl.col(r"^key\d+$").is_not_null()))


def plural(name: str) -> str:
    """What to call several values of a column: "users" for user_id."""
    noun = re.sub(r"(?i:[ _](id|no|num|number|key|name))$|(?<=[a-z])(ID|Id|No|Num)$", "", name)
    if not re.fullmatch(r"[A-Za-z][a-z]+[a-rt-z]", noun):
        return f"values of {name}"
    return re.sub(r"(?<![aeiou])y$", "ie", noun) + ("es" if noun.endswith(("x", "ch", "sh")) else "s")


def _chosen_labels(sample: pl.DataFrame, keys: Sequence[str], roles: dict[str, str], told: set[str]) -> tuple[str, ...]:
    """The columns whose values entities share. The item comes first: it varies within entities, and has most values."""
    entities, ranks = _keys(sample, keys).hash_rows(), {}
    for name, role in roles.items():
        if role not in _LABELS or name in keys or (name in told and role == "identifier"):
            continue
        pairs = pl.DataFrame({"owner": entities, "label": _labels(sample[name], role == "text")}).drop_nulls().unique()
        is_code = role == "identifier" and named_as(name) is not Named.KEY and not _ITEM_NAME.fullmatch(name)
        n_values = pairs["label"].n_unique()
        if name in told or n_values < (1 - (_LEAST_SHARED_CODES if is_code else _LEAST_SHARED)) * len(pairs):
            ranks[name] = role == "group", len(pairs) > pairs["owner"].n_unique(), n_values
    return tuple(sorted(ranks, key=ranks.__getitem__, reverse=True)[:_MOST_LABELS])


def _keys(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    keys = frame[:, places_of(names, frame.columns)]
    cells = (key.fill_nan(None) if key.dtype.is_numeric() else _labels(key) for key in keys)
    return pl.DataFrame(dict(zip(names, cells, strict=True)))


def _labels(cells: pl.Series, is_text: bool = False) -> pl.Series:
    text = as_text(cells).str.strip_chars()
    return (text.str.replace_all(r"\b(0x)?[0-9a-f]{8,}\b|-?\d+", "#") if is_text else text).replace("", None)


def _is_whole(cells: pl.Series) -> bool:
    return bool(as_text(cells).str.contains(r"^\d*$").all()) and cells.n_unique() > 1
