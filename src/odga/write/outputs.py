"""The checks on a command's outputs, before the long work."""

import os
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

from odga.atomic import check_writable
from odga.errors import InputError
from odga.write.tables import check_format


def check_outputs(outputs: Mapping[str, str | None], inputs: Sequence[str]) -> None:
    """`outputs` go by their options. None may replace an input or another output."""
    given = {option: path for option, path in outputs.items() if path is not None}
    sources = ["/dev/stdin" if path == "-" else path for path in inputs]  # The shell may have put a file there.
    for option, path in given.items():
        if not path or (path == "-" and option != "-o"):
            raise InputError(f"{option} needs the name of a file.")
        check_writable(path, sources)
    if "-o" in given:
        check_format(given["-o"])
    for (option, path), (other, other_path) in combinations(given.items(), 2):
        if os.path.realpath(path) == os.path.realpath(other_path) and not Path(path).is_char_device():
            raise InputError(f"{option} and {other} both name {path}. Give each its own file.")
