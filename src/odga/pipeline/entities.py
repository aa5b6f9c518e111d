"""`--per`: the input's events become a table of profiles, which then takes the usual passes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from odga.encode.names import places_of
from odga.encode.series import as_text
from odga.errors import InputError
from odga.events.columns import ENTITY, LogColumns
from odga.events.log import Log, dealt
from odga.events.profiler import Profiler
from odga.events.profiles import DESCRIPTION
from odga.findings.clues import EventList
from odga.kernels.spill import Spill
from odga.parsing import Spelling
from odga.pipeline.batches import Batch, InputSurvey
from odga.pipeline.fitting import check_spellings, earlier_results, naming
from odga.pipeline.tables import as_frame, ragged_rows
from odga.read import Table
from odga.wording import counted, joined

_SHOWN_EVENTS, _SHOWN_COLUMNS = 12, 12  # of an entity: its first events, and as many with an item that its reason names


@dataclass(frozen=True)
class EventSource:
    """The log behind a table of profiles."""

    columns: LogColumns
    survey: InputSurvey

    def lists(self, profiles: pl.DataFrame) -> list[EventList]:
        """Some events of each of these entities. It takes a pass."""
        words = " " + profiles[DESCRIPTION].str.replace_all('[,:"\n]', " ") + " "
        wanted = pl.DataFrame({ENTITY: self.columns.keys_in(profiles).hash_rows(), "words": words})
        roles = self.columns.roles
        shown = [name for name, role in roles.items() if role not in ("entity", "ignore", "empty")][:_SHOWN_COLUMNS]
        shown = [name for name in shown if roles[name] != "identifier" or name in self.survey.sample.data]
        found = _first(pl.concat(self.survey.each(partial(_events_of, self.columns, shown, wanted))))
        events = found.partition_by(ENTITY, as_dict=True, include_key=False)
        sizes = profiles.to_series(len(self.columns.keys))
        return [
            EventList(tuple(shown), events[(entity,)].rows(), size)
            for entity, size in zip(wanted[ENTITY], sizes, strict=True)
        ]


def profiled(
    known: Profiler | Sequence[str],
    roles: Mapping[str, str],
    spelling: Spelling,
    survey: InputSurvey,
) -> tuple[Profiler, InputSurvey, EventSource]:
    """By a saved model's profiler, or else by a new one for these key columns."""
    table = survey.sample
    if not isinstance(table.data, pl.DataFrame):
        raise InputError(f"{table.name} is a matrix, and --per needs a table with a row for each event.")
    with naming(table), Spill() as spill:
        if isinstance(known, Profiler):
            columns = known.columns.respelled(table.data, spelling)
        else:
            given = table.roles | earlier_results(table) | dict(roles)
            columns = LogColumns.infer(table.data, known, given, replace(spelling, decimal_hint=table.decimal))
        check_spellings(columns.schema, survey)
        log = Log(survey.each(partial(_dealt, columns, survey.n_rows), stage="Grouping"), spill)
        profiler = known if isinstance(known, Profiler) else Profiler.fit(columns, log)
        profiles = Table(table.name, profiler.profiles(log))
    notes = survey.all_notes([name for name, role in columns.roles.items() if role != "ignore"])
    if n_lost := survey.n_rows - int(profiles.data[:, len(columns.keys)].sum()):
        why = f"no {joined(columns.keys)}, or with too many or too few cells"
        notes += (f"Left out {counted(n_lost, 'event')} with {why}.",)
    return (
        profiler,
        replace(InputSurvey.of(profiles), notes=notes, progress=survey.progress),
        EventSource(columns, survey),
    )


def _whole_rows(batch: Batch) -> pl.DataFrame:
    """The cells of a ragged row may be in the wrong columns."""
    return as_frame(batch.table.data).filter(~ragged_rows(batch.table))


def _dealt(columns: LogColumns, n_rows: int, batch: Batch) -> dict[int, bytes]:
    return dealt(columns.encode(_whole_rows(batch), batch.start), n_rows)


def _events_of(columns: LogColumns, shown: list[str], wanted: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    rows = _whole_rows(batch)
    entities = columns.keys_in(rows).hash_rows()
    is_wanted = entities.is_in(wanted[ENTITY].implode())
    rows, entities = rows.filter(is_wanted), entities.filter(is_wanted)
    cells = {
        f"cell{at}": as_text(cells).fill_null("") for at, cells in enumerate(rows[:, places_of(shown, rows.columns)])
    }
    item = [pl.col(f"cell{at}") for at, name in enumerate(shown) if columns.roles[name] == "item"]
    is_named = pl.col("words").str.contains(" " + item[0] + " ", literal=True) if item else pl.lit(False)
    events = pl.DataFrame({ENTITY: entities, **cells}).join(wanted, ENTITY, maintain_order="left")
    return _first(events.select(ENTITY, is_named.alias("is_named"), *cells))


def _first(events: pl.DataFrame) -> pl.DataFrame:
    return events.filter(pl.int_range(pl.len()).over(ENTITY, "is_named") < _SHOWN_EVENTS)
