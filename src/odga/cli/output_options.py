"""The options that say what a run writes, and when it counts as failed."""

import re
from functools import wraps
from typing import Any

import click

from odga.cli.options import Command, parse_share, with_options


def output_options(command: Command) -> Command:
    """Gives `outputs`, an `Outputs`. It takes in `save`, `history` and `accept`, if the command has them."""

    @wraps(command)
    def gathered(fail_above: int | float | None, fail_on_shift: bool, fail_on_rules: bool, **given: Any) -> None:
        from odga.pipeline.gate import Gate
        from odga.pipeline.outputs import Outputs

        names = ("output", "cells", "repaired", "report", "json", "save", "top")
        fields = {name: given.pop(name) for name in names if name in given}
        gate = Gate(fail_above, fail_on_shift, fail_on_rules, given.pop("history", None), given.pop("accept", False))
        if gate.accepts and gate.history is None:
            raise click.UsageError("--accept needs the --history that is to remember it.")
        command(outputs=Outputs(**fields, gate=gate), **given)

    return with_options(
        gathered,
        click.option(
            "-o",
            "--output",
            metavar="OUT",
            help="Write every row with its score, rank, flag and reason: .csv, .tsv, .xlsx, .parquet, .jsonl, or - for "
            "CSV on standard output.",
        ),
        click.option("--cells", metavar="FILE", help="Write the suspect cells with their suggestions, and duplicates."),
        click.option(
            "--repaired", metavar="FILE", help="Write a copy of the input with the proven suggestions put in."
        ),
        click.option("--report", metavar="R.html", help="Write a report as one HTML file."),
        click.option("--json", metavar="FILE", help="Write the summary for programs; - is standard output."),
        click.option(
            "--top", metavar="N", type=click.IntRange(0), default=10, help="Show the N strangest rows.  [default: 10]"
        ),
        click.option(
            "--fail-above",
            metavar="N|SHARE",
            callback=_parse_limit,
            help="Exit with 1 if more rows are flagged than this, such as 20 or 0.5%.",
        ),
        click.option("--fail-on-shift", is_flag=True, help="Exit with 1 if the delivery is not like the earlier ones."),
        click.option("--fail-on-rules", is_flag=True, help="Exit with 1 if a row breaks one of your rules."),
    )


def _parse_limit(_context: click.Context, _option: click.Parameter, text: str | None) -> int | float | None:
    if text is None:
        return None
    if re.fullmatch(r"[0-9]{1,18}", text):
        return int(text)
    share = parse_share(text)
    if share is None or share > 1 or text in ("1,000", "1.000"):
        raise click.BadParameter(
            f'"{text}" is neither a number of rows, such as 1000, nor a share, such as 0.01 or 1%.'
        )
    return share
