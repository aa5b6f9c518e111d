"""Findings as the terminal shows them."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from odga.cells.suspects import CellKind
from odga.cli.terminal import inert
from odga.findings.causes import Finding
from odga.pipeline.outputs import Outputs
from odga.wording import counted, shortened
from odga.write.charts import show_score
from odga.write.differences import contrasted
from odga.write.streams import STANDARD_OUTPUT
from odga.write.summary import StrangeRow, Summary, headline

_MOST_NAMES = 5
_FEWEST_FINDINGS = 10
_CONTEXT = 12  # characters on each side of a difference
_MOST_SHOWN = 48
_MOST_NOTES = 10
_MOST_LESSONS = 8
_LEFT_OUT = {"identifier": "identifier", "empty": "empty", "ignore": "ignored"}


def how_it_was_read(findings: Summary) -> Iterator[str]:
    columns = f" and {counted(len(findings.roles), 'column')}" if findings.roles else " of a matrix"
    rows = counted(findings.n_rows, "row")
    if findings.entities:
        rows = f"{counted(findings.entities.n_events, 'event')} of {findings.n_rows:,} {findings.entities.plural}"
    yield inert(f"Read {rows}{columns} from {findings.source}.")
    yield from _first(_MOST_NOTES, findings.notes, "note")
    by_role = findings.columns_by_role
    scored = [f"{role} ({_some(names)})" for role, names in by_role.items() if role not in _LEFT_OUT]
    left_out = [f"{word} ({_some(by_role[role])})" for role, word in _LEFT_OUT.items() if role in by_role]
    for title, roles in (("Scored", scored), ("Not scored", left_out)):
        if roles:
            yield inert(f"{title}: {', '.join(roles)}.")
    yield from _first(_MOST_LESSONS, [f"{lesson.removesuffix('.')}." for lesson in findings.lessons], "relation")


def results(findings: Summary, top: int) -> Iterator[RenderableType]:
    yield headline(findings)
    if findings.shifts:
        yield ""
        yield from _first(_MOST_NOTES, list(map(str, findings.shifts)), "shift")
    if causes := findings.causes:
        most, cells = max(top, _FEWEST_FINDINGS), findings.n_suspect_cells
        yield ""
        yield counted(len(causes), "finding") + (f", with {counted(cells, 'suspect cell')}:" if cells else ":")
        told = [found for place, found in enumerate(causes) if place < most or found.kind == CellKind.RULE]
        yield from (inert(f"  {found.sentence}{_example(found)}") for found in told)
        if len(told) < len(causes):
            yield f"  and {len(causes) - len(told):,} more, which --top {len(causes)} shows"
    if findings.rules:
        kept = [rule for rule, count in findings.rules.items() if not count]
        yield ""
        broken = f"Rules broken: {len(findings.rules) - len(kept):,} of {len(findings.rules):,}."
        yield broken + " Every row keeps these:" * bool(kept)
        yield from (f"  {line}" for line in _first(max(top, _MOST_NAMES), kept, "rule"))
    if shown := [row for row in findings.strangest if row.rank <= top]:
        yield ""
        yield _table(shown)
        legend = f"* marks a score above the threshold, {show_score(findings.threshold)}. "
        yield f"{legend if findings.has_threshold else ''}Row 0 is the first row of data."


def what_was_written(findings: Summary, outputs: Outputs) -> Iterator[str]:
    n_sure = findings.n_sure_cells
    remarks = {"--repaired": f" ({counted(n_sure, 'cell')} changed)"}
    files = [path + remarks.get(option, "") for option, path in outputs.paths.items() if path not in STANDARD_OUTPUT]
    if files:
        yield from ("", inert(f"Wrote {', '.join(files)}."))
    if n_sure and not (outputs.cells or outputs.repaired):
        yield from ("", f"--cells FILE lists the suspect cells, and --repaired FILE corrects {n_sure:,} of them.")


def _example(found: Finding) -> str:
    first = found.examples[0]
    if found.is_of_repeats:
        return f". {'The first is' if found.n_rows > 1 else 'It is'} row {first.row}, like row {first.repeats_row}."
    if not found.changes:
        return f" (row {first.row}{', …' * (found.n_rows > 1)})"
    value, suggestion, n_rows, _, rows = found.changes[0]
    texts = [_folded(value, suggestion), *([] if suggestion is None else [_folded(suggestion, value)])]
    return f"{', such as' if found.changes[1:] else ':'} {' -> '.join(texts)} (row {rows[0]}{', …' * (n_rows > 1)})"


def _folded(text: str, other: str | None) -> str:
    shown = "".join("…" if style == "fold" else piece for piece, style in contrasted(text, other, _CONTEXT))
    return f'"{shown[:_MOST_SHOWN]}{"…" * bool(shown[_MOST_SHOWN:])}"' if text else "blank"


def _table(rows: Sequence[StrangeRow]) -> Table:
    table = Table(box=None, pad_edge=False)
    for title in ("Rank", "Row", "Score "):
        table.add_column(Text(title.replace(" ", "\N{NO-BREAK SPACE}")), justify="right", no_wrap=True)
    table.add_column("Why", overflow="fold")
    for row in rows:
        why = Text(inert(row.diagnosis.reason))
        if row.identity:
            why = Text.assemble((inert(row.identity), "cyan"), ": ", why)
        if row.text:
            why.append(f'\n"{inert(row.text)}"', "dim")
        mark = ("*", "bold red") if row.is_outlier else "\N{NO-BREAK SPACE}"
        table.add_row(str(row.rank), str(row.row), Text.assemble(show_score(row.score), mark), why)
    return table


def _some(names: list[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMES:,} more" if names[_MOST_NAMES:] else ""
    return ", ".join(map(shortened, names[:_MOST_NAMES])) + rest


def _first(most: int, lines: Sequence[str], noun: str) -> Iterator[str]:
    yield from map(inert, lines[:most])
    if len(lines) > most:
        yield f"and {counted(len(lines) - most, f'more {noun}')}"
