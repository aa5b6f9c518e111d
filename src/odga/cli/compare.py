"""`odga compare`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from odga.cli.options import column_options
from odga.cli.reading_options import reading_options
from odga.cli.terminal import console, inert, show

if TYPE_CHECKING:
    from rich.console import RenderableType

    from odga.read import ReadOptions
    from odga.write.comparison import Comparison

_CURVE_COLUMNS = 8


@click.command()
@click.argument("file")
@click.argument("more_outliers", nargs=-1, metavar="")
@click.option("--label", metavar="COLUMN", required=True, help="The column of known classes. No method sees it.")
@click.option("--outlier", metavar="VALUE...", required=True, multiple=True, help="The classes that are outliers.")
@click.option("--seeds", metavar="N", type=click.IntRange(1), default=5, show_default=True, help="Runs of each method.")
@click.option(
    "--top", metavar="N", type=click.IntRange(1), help="Rows to flag. By default, as many as there are outliers."
)
@click.option(
    "--max-rows", metavar="N", type=click.IntRange(2), default=20_000, show_default=True, help="Sample a larger file."
)
@click.option("-o", "--output", metavar="OUT", help="Write every measure of each method and seed as a table.")
@click.option("--report", metavar="R.html", help="Write a page with the recall curves.")
@column_options
@reading_options
def compare(
    file: str,
    more_outliers: tuple[str, ...],
    label: str,
    outlier: tuple[str, ...],
    seeds: int,
    top: int | None,
    max_rows: int,
    output: str | None,
    report: str | None,
    roles: dict[str, str],
    decimal: str | None,
    date_order: str | None,
    reading: ReadOptions,
) -> None:
    """Compare our methods with IsolationForest, LOF and a one-class SVM on a FILE with known outliers.

    The label of a LIBSVM file is called "label", and that of an .npz or .mat file has its array's name, such as "y".
    """
    from odga.atomic import all_or_none
    from odga.compare import Task, compare_methods
    from odga.parsing import Spelling
    from odga.read import read_table
    from odga.write.comparison import comparison_page
    from odga.write.html import write_page
    from odga.write.outputs import check_outputs
    from odga.write.tables import table_writer

    check_outputs({"-o": output, "--report": report}, [file])
    table = read_table(file, reading)
    show(*(inert(str(note)) for note in table.notes), stderr=True)
    task = Task.of(table, label, outlier + more_outliers, roles, Spelling(decimal, date_order)).sampled(max_rows)
    with console(stderr=True).status("Comparing") as status:
        comparison = compare_methods(task, seeds, top, on_trial=status.update)

    with all_or_none():
        if output:
            with table_writer(output) as write:
                write(comparison.trials)
        if report:
            named = replace(comparison, name=Path(comparison.name).name)  # Forwarded without its folder.
            write_page(report, comparison_page(named))
    show(*_summary(comparison), stderr=output in ("-", "/dev/stdout"))


def _summary(comparison: Comparison) -> list[RenderableType]:
    from rich.table import Table

    parts: list[RenderableType] = [inert(f"{comparison.name}. {comparison.headline}"), *comparison.notes]
    parts += ["", f"{comparison.winner} {comparison.margin}"]
    tables = comparison.tables() | {"Outliers found, by the number of rows flagged": _recall_table(comparison)}
    for caption, (header, *rows) in tables.items():
        table = Table(box=None, pad_edge=False)
        for place, title in enumerate(header):
            table.add_column(title, justify="right" if place else "left", overflow="fold")
        for row in rows:
            table.add_row(*row)
        parts += ["", caption, table]
    return parts


def _recall_table(comparison: Comparison) -> list[list[str]]:
    """The recall curves at a few points, from half as many rows as there are outliers to half of all."""
    import numpy as np

    wanted = np.geomspace(max(comparison.n_outliers / 2, 1), comparison.n_rows / 2, _CURVE_COLUMNS)
    places = np.unique(np.searchsorted(comparison.flagged, wanted))
    rows = [
        [method, *(f"{share:.0%}" for share in comparison.recalls[method][places])] for method in comparison.methods
    ]
    return [["Method", *(f"{flagged:,}" for flagged in comparison.flagged[places])], *rows]
