"""`odga apply`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from odga.cli.reading_options import reading_options
from odga.cli.running import progress_bar
from odga.cli.terminal import inert, show

if TYPE_CHECKING:
    from odga.read import ReadOptions


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.argument("cells")
@click.option("-o", "--output", metavar="OUT", required=True, help="The copy to write; - is standard output.")
@reading_options
def apply(files: tuple[str, ...], cells: str, output: str, reading: ReadOptions) -> None:
    """Copy FILE with exactly the suggestions that CELLS marks with yes in its column `apply`.

    CELLS comes from --cells, and may be sorted, cut down and edited. Type (blank) to empty a cell. If a cell no longer
    holds its listed value, nothing is written.
    """
    from odga.pipeline.job import Job
    from odga.wording import counted

    with progress_bar(output != "-") as progress:
        n_changed = Job(files, reading, progress=progress).apply(cells, output)
    show(
        inert(f"Wrote {'standard output' if output == '-' else output} ({counted(n_changed, 'cell')} changed)."),
        stderr=True,
    )
