"""Findings as the terminal shows them."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from odga.cli.terminal import inert
from odga.findings.clues import describe_group
from odga.pipeline.outputs import Outputs
from odga.wording import counted, shortened
from odga.write.findings import CellCount, Duplicates, Findings, StrangeRow, headline
from odga.write.streams import STANDARD_OUTPUT

_MOST_NAMES = 5
_MOST_GROUPS = 8
_MOST_NOTES = 10
_MOST_LESSONS = 8
_LEFT_OUT = {"identifier": "identifier", "empty": "empty", "ignore": "ignored"}


def how_it_was_read(findings: Findings) -> Iterator[str]:
    columns = f" and {counted(len(findings.roles), 'column')}" if findings.roles else " of a matrix"
    yield inert(f"Read {counted(findings.n_rows, 'row')}{columns} from {findings.source}.")
    yield from _first(_MOST_NOTES, findings.notes, "note")
    by_role: dict[str, list[str]] = {}
    for name, role in findings.roles.items():
        by_role.setdefault(role, []).append(name)
    scored = [f"{role} ({_some(names)})" for role, names in by_role.items() if role not in _LEFT_OUT]
    left_out = [f"{word} ({_some(by_role[role])})" for role, word in _LEFT_OUT.items() if role in by_role]
    for title, roles in (("Scored", scored), ("Not scored", left_out)):
        if roles:
            yield inert(f"{title}: {', '.join(roles)}.")
    yield from _first(_MOST_LESSONS, [f"{lesson.removesuffix('.')}." for lesson in findings.lessons], "relation")


def results(findings: Findings, top: int) -> Iterator[RenderableType]:
    yield headline(findings)
    if findings.shifts:
        yield ""
        yield from _first(_MOST_NOTES, list(map(str, findings.shifts)), "shift")
    if shown := [row for row in findings.strangest if row.rank <= top]:
        yield ""
        yield _table(shown)
        legend = f"* marks a score above the threshold, {_number(findings.threshold)}. "
        yield f"{legend if findings.has_threshold else ''}Row 0 is the first row of data."
    # Groups of one say nothing that the table has not.
    if findings.groups and (findings.groups[0][1] > 1 or findings.n_flagged > top):
        yield ""
        yield "The flagged rows, by kind:"
        groups = [describe_group(size, pattern) for pattern, size in findings.groups]
        yield from (f"  {line}" for line in _first(_MOST_GROUPS, groups, "kind"))
    if findings.cell_counts:
        yield ""
        yield f"{counted(findings.n_suspect_cells, 'suspect cell')}, by column:"
        yield from (f"  {line}" for line in _first(_MOST_GROUPS, _cells_by_column(findings), "column"))
    if findings.duplicates:
        yield ""
        yield from (inert(f"{found.sentence} {_first_repeat(found)}") for found in findings.duplicates)


def what_was_written(findings: Findings, outputs: Outputs) -> Iterator[str]:
    n_sure = findings.n_sure_cells
    remarks = {"--repaired": f" ({counted(n_sure, 'cell')} changed)"}
    files = [path + remarks.get(option, "") for option, path in outputs.paths.items() if path not in STANDARD_OUTPUT]
    if files:
        yield from ("", inert(f"Wrote {', '.join(files)}."))
    if n_sure and not (outputs.cells or outputs.repaired):
        yield from ("", f"--cells FILE lists the suspect cells, and --repaired FILE corrects {n_sure:,} of them.")


def _cells_by_column(findings: Findings) -> list[str]:
    """Such as "city: typo (12), rare (1)". The column with the most comes first."""
    columns: dict[str, list[CellCount]] = {}
    for count in findings.cell_counts:
        columns.setdefault(count.column, []).append(count)
    ordered = sorted(columns.items(), key=lambda pair: -sum(count.n_cells for count in pair[1]))
    return [
        f"{shortened(name)}: {', '.join(f'{count.kind} ({count.n_cells:,})' for count in counts)}"
        for name, counts in ordered
    ]


def _first_repeat(duplicates: Duplicates) -> str:
    repeat = duplicates.examples[0]
    return f"{'The first is row' if duplicates.n_rows > 1 else 'It is row'} {repeat.row}, like row {repeat.first_row}."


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
        table.add_row(str(row.rank), str(row.row), Text.assemble(_number(row.score), mark), why)
    return table


def _number(score: float) -> str:
    return f"{score:z.2f}" if abs(score) < 10_000 else f"{score:.1e}"


def _some(names: list[str]) -> str:
    shown = ", ".join(map(shortened, names[: _MOST_NAMES if len(names) <= _MOST_NAMES else 3]))
    return shown if len(names) <= _MOST_NAMES else f"{shown} and {len(names) - 3:,} more"


def _first(most: int, lines: Sequence[str], noun: str) -> Iterator[str]:
    yield from map(inert, lines[:most])
    if len(lines) > most:
        yield f"and {counted(len(lines) - most, f'more {noun}')}"
