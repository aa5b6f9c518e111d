"""`odga rules`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from odga.cli.options import column_options, scheduler_option
from odga.cli.reading_options import reading_options
from odga.cli.running import progress_bar
from odga.cli.terminal import inert, show
from odga.errors import InputError

if TYPE_CHECKING:
    from odga.read import ReadOptions


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="OUT", default="-", help="The rules file.  [default: standard output]")
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@column_options
@reading_options
@scheduler_option
def rules(
    files: tuple[str, ...], output: str, force: bool, reading: ReadOptions, scheduler: str | None, **parameters: Any
) -> None:
    """Write down the rules that FILE keeps. Edit them, and give them to other commands with --rules."""
    from odga.detectors.auto.method import auto_method
    from odga.pipeline.job import Job
    from odga.wording import counted

    if Path(output).is_file() and not force:
        raise InputError(f"{output} exists, and may hold rules of your own. Name another file, or add --force.")
    with progress_bar(output != "-") as progress:
        job = Job(files, reading, scheduler=scheduler, progress=progress)
        n_rules = job.draft(auto_method(**parameters), output)
    if output != "-":
        show(inert(f"Wrote {counted(n_rules, 'rule')} to {output}. Edit them, then add --rules {output}."), stderr=True)
