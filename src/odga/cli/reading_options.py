"""The options that say how a file is to be read."""

from functools import wraps
from typing import Any

import click

from odga.cli.options import Command, with_options


def reading_options(command: Command) -> Command:
    """Gives `reading`, a `ReadOptions`."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        from odga.read import ReadOptions

        fields = {name: given.pop(name) for name in ("sheet", "encoding", "separator", "header", "format")}
        command(reading=ReadOptions(**fields), **given)

    return with_options(
        gathered,
        click.option("--sheet", metavar="NAME", help="The sheet of a workbook, or the array of an .npz or .mat file."),
        click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1251."),
        click.option("--separator", metavar="MARK", help="Between cells: a character, tab, space or none."),
        click.option("--header", metavar="LINE", type=click.IntRange(0), help="The header's line; 0 for no header."),
        click.option("--format", metavar="NAME", help="The file format, such as csv, xlsx, parquet or libsvm."),
    )
