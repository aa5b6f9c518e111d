"""`odga score`."""

from typing import Any

import click

from odga.cli.options import (
    files_argument,
    per_option,
    rules_option,
    scheduler_option,
    spelling_options,
    verdicts_option,
)
from odga.cli.output_options import output_options
from odga.cli.reading_options import reading_options
from odga.cli.running import run_job


@click.command()
@click.argument("model")
@files_argument
@output_options
@click.option("--history", metavar="FILE", help="Add the delivery's figures to this file, and hold it to those there.")
@click.option("--accept", is_flag=True, help="Pass the delivery despite its shifts, as the --history's new normal.")
@spelling_options
@per_option
@rules_option
@verdicts_option
@reading_options
@scheduler_option
def score(model: str, files: tuple[str, ...], decimal: str | None, date_order: str | None, **job_options: Any) -> None:
    """Score FILE with a MODEL from `odga detect --save`, and flag rows by the model's threshold.

    Columns are matched by name. The file as a whole, and each column, is held to the earlier deliveries.
    """
    from odga.parsing import Spelling

    run_job(lambda job: job.score(model, Spelling(decimal, date_order)), files, **job_options)
