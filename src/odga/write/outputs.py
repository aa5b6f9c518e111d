"""The checks on where a command's outputs go, before the long work."""

import os
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

from odga.atomic import check_writable
from odga.errors import InputError
from odga.read.source import files_behind
from odga.write.streams import STANDARD_OUTPUT
from odga.write.tables import check_format

_NEED_A_FILE = ("--report", "--save", "--history")


def check_outputs(outputs: Mapping[str, str | None], inputs: Sequence[str]) -> None:
    """`outputs` go by their options. None may replace an input or another output."""
    given = {option: path for option, path in outputs.items() if path is not None}
    sources = [file for path in inputs for file in files_behind(path)]
    for option, path in given.items():
        if not path or (path == "-" and option in _NEED_A_FILE):
            raise InputError(f"{option} needs the name of a file.")
        check_writable(path, sources)
    if "-o" in given:
        check_format(given["-o"])
    for (option, path), (other, other_path) in combinations(given.items(), 2):
        if path in STANDARD_OUTPUT and other_path in STANDARD_OUTPUT:
            raise InputError(f"{option} and {other} both name standard output. Give one of them a file.")
        if os.path.realpath(path) == os.path.realpath(other_path) and not Path(path).is_char_device():
            raise InputError(f"{option} and {other} both name {path}. Give each its own file.")
