"""The options that say how a file is to be read."""

from functools import wraps
from typing import Any

import click

from odga.cli.options import Command, with_options

_FIELDS = ("sheet", "encoding", "separator", "header", "format", "query", "transpose")


def reading_options(command: Command) -> Command:
    """Gives `reading`, a `ReadOptions`."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        from odga.read import ReadOptions

        fields = {name: given.pop(name) for name in _FIELDS}
        command(reading=ReadOptions(**fields), **given)

    return with_options(
        gathered,
        click.option("--sheet", metavar="NAME", help="A workbook's sheet, or an array of .npz, .mat or .h5ad."),
        click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1251."),
        click.option("--separator", metavar="MARK", help="Between cells: a character, tab, space or none."),
        click.option("--header", metavar="LINE", type=click.IntRange(0), help="The header's line; 0 for no header."),
        click.option("--format", metavar="NAME", help="The file format, such as csv, xlsx, parquet or libsvm."),
        click.option("--query", metavar="SQL", help="The rows to read from SQLite or a postgresql:// address."),
        click.option("--transpose", is_flag=True, help="The file has a column for each record, and not a row."),
    )
