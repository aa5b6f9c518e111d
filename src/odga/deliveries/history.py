"""`--history`: a line of JSON for each delivery that was checked. Lines are only ever added."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from odga.atomic import explaining
from odga.deliveries.delivery import ColumnFigures, Delivery, Readings
from odga.errors import InputError

_START = b'{"odga_history": 1, '
_RETRY = timedelta(hours=1)


class HistoryLine(NamedTuple):
    delivery: Delivery
    passed: bool
    checked_at: datetime
    file_times: list[int]


@dataclass(frozen=True)
class History:
    path: str
    entries: tuple[HistoryLine, ...]  # one for each delivery
    n_damaged: int  # lines, such as the half that a full disk leaves
    file_times: list[int]  # when the files of the new delivery were written

    @classmethod
    def read(cls, path: str, inputs: Sequence[str]) -> "History":
        with explaining(path):
            content = Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf") if Path(path).is_file() else b""
        lines = list(filter(None, map(bytes.strip, content.splitlines())))
        found = list(filter(None, map(_entry, lines)))
        if not found and not all(_START.startswith(line[: len(_START)]) for line in lines):
            raise InputError(f"{path} is not a history that odga wrote, or is no longer UTF-8. Name a new file.")
        entries: dict[str, HistoryLine] = {}
        for entry in found:  # Two jobs may have checked the same delivery at once.
            if not (known := entries.get(entry.delivery.fingerprint)) or not known.passed:
                entries[entry.delivery.fingerprint] = entry
        file_times = [Path(file).stat().st_mtime_ns for file in filter(os.path.isfile, inputs)]
        return cls(path, tuple(entries.values()), len(lines) - len(found), file_times)

    def before(self, new: Delivery) -> list[Delivery]:
        """Those that passed. A job that is tried again at once, on the untouched file, does not meet itself."""
        passed = [entry for entry in self.entries if entry.passed]
        if passed and (last := passed[-1]).delivery.fingerprint == new.fingerprint:
            is_retry = last.file_times == self.file_times and datetime.now(UTC) - last.checked_at < _RETRY
            passed = passed[:-1] if is_retry and last.delivery.name == new.name else passed
        return [entry.delivery for entry in passed]

    def add(self, new: Delivery, passed: bool, failures: list[str]) -> None:
        if any(entry.delivery.fingerprint == new.fingerprint and entry.passed >= passed for entry in self.entries):
            return
        now = datetime.now(UTC).isoformat(timespec="seconds")
        head = {"odga_history": 1, "name": new.name, "checked_at": now, "passed": passed, "failures": failures}
        line = json.dumps(head | {"file_times": self.file_times} | asdict(new)).encode()
        # One write to the end of the file, which no other job's can get into. It also ends a killed job's line.
        with explaining(self.path), Path(self.path).open("ab", buffering=0) as file:
            if file.write(b"\n" + line + b"\n") <= len(line):
                raise OSError("the disk is full")
            os.fsync(file.fileno())


def _entry(line: bytes) -> HistoryLine | None:
    try:
        data = json.loads(line)
        head = data["passed"] is True, datetime.fromisoformat(data["checked_at"]).astimezone(UTC), data["file_times"]
        columns = {name: _column(**fields) for name, fields in data["columns"].items()}
        days, hashes = tuple(map(float, data["days"])), tuple(map(int, data["lowest_hashes"]))
        delivery = Delivery(
            str(data["name"]), columns, _readings(data["figures"]), days, hashes, str(data["fingerprint"])
        )
        return HistoryLine(
            replace(delivery, changes=tuple(data["changes"]), is_accepted=data["is_accepted"] is True), *head
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def _column(n_values: int, figures: Any, levels: Any, dates: Any, spread: float) -> ColumnFigures:
    return ColumnFigures(int(n_values), _readings(figures), _readings(levels), tuple(map(float, dates)), float(spread))


def _readings(data: Any) -> Readings:
    return {name: (float(value), float(error), float(wander)) for name, (value, error, wander) in data.items()}
