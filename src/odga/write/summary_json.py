"""The findings for machines. docs/json.md describes every field."""

import json
import math
from collections import Counter
from collections.abc import Sequence

from odga.findings.causes import MOST_EXAMPLES, Finding
from odga.findings.clues import Clue
from odga.write.plain_cells import encodable
from odga.write.summary import StrangeRow, Summary, headline

# Raised when a field is removed or changes its meaning, and not when one is added.
SCHEMA_VERSION = 1
_LARGEST_NUMBER = 1e308


def summary_json(findings: Summary, top: int, failures: Sequence[str] = ()) -> str:
    """Strict JSON in ASCII, with the `top` strangest rows. `failures` are the reasons for an exit code of 1."""
    summary = {
        "schema_version": SCHEMA_VERSION,
        "source": encodable(findings.source),
        "method": findings.method,
        "headline": headline(findings),
        "passed": not failures,
        "failures": list(failures),
        "counts": {
            "rows": findings.n_rows,
            **({"events": findings.entities.n_events} if findings.entities else {}),
            "flagged": findings.n_flagged,
            "set_aside": findings.n_set_aside,
            "suspect_cells": findings.n_suspect_cells,
            "repairable_cells": findings.n_sure_cells,
            "duplicate_rows": sum(found.n_rows for found in findings.duplicates if found.column is None),
            "shifts": len(findings.shifts),
        },
        "flagged_share": findings.n_flagged / max(findings.n_rows, 1),
        "threshold": _finite(findings.threshold),
        "contamination": findings.contamination,
        "findings": [_finding(found) for found in findings.causes],
        "top_rows": [_row(row) for row in findings.strangest[:top]],
        "groups": [{"pattern": pattern, "rows": size} for pattern, size in findings.groups],
        "suspect_cells": _by_column_and_kind(findings.causes),
        "rules": [{"rule": rule, "breaches": count} for rule, count in findings.rules.items()],
        "duplicates": [_duplicates(found) for found in findings.duplicates],
        "shifts": [
            {"column": shift.column, "kind": shift.kind, "is_broken": shift.is_broken, "message": str(shift)}
            for shift in findings.shifts
        ],
        "columns": findings.roles,
        "lessons": [str(lesson) for lesson in findings.lessons],
        "notes": [encodable(str(note)) for note in findings.notes],
    }
    return json.dumps(summary, indent=2, allow_nan=False) + "\n"


def _by_column_and_kind(causes: Sequence[Finding]) -> list[dict[str, object]]:
    cells, sure = Counter[tuple[str | None, str]](), Counter[tuple[str | None, str]]()
    for found in (found for found in causes if found.is_of_cells):
        cells[found.column, found.kind] += found.n_rows
        sure[found.column, found.kind] += found.n_sure
    return [{"column": key[0], "kind": key[1], "cells": n, "repairable": sure[key]} for key, n in cells.most_common()]


def _finding(found: Finding) -> dict[str, object]:
    changes = found.changes[:MOST_EXAMPLES]
    return {
        "finding": found.title,
        "kind": found.kind,
        "column": found.column,
        "count": found.n_rows,
        "sure": found.n_sure,
        "confidence": found.confidence,
        "rows": [entry.row for entry in found.examples],
        "changes": [{"value": each.value, "suggestion": each.suggestion, "count": each.n_rows} for each in changes],
    }


def _row(row: StrangeRow) -> dict[str, object]:
    return {
        "row": row.row,
        "line": row.line,
        "identity": encodable(row.identity) or None,
        "rank": row.rank,
        "score": _finite(row.score),
        "is_outlier": row.is_outlier,
        "reason": row.diagnosis.reason,
        "pattern": row.diagnosis.pattern,
        "cells": [_cell(clue) for clue in row.diagnosis.main_clues],
    }


def _cell(clue: Clue) -> dict[str, object]:
    return {
        "column": clue.column,
        "value": clue.value,
        "expected": clue.expected or None,
        "suggestion": clue.suggestion,
        "kind": clue.kind,
        "confidence": round(clue.confidence, 3),
    }


def _duplicates(found: Finding) -> dict[str, object]:
    examples = [{"row": repeat.row, "line": repeat.line, "repeats": repeat.repeats_row} for repeat in found.examples]
    return {"column": found.column, "rows": found.n_rows, "message": f"{found.sentence}.", "examples": examples}


def _finite(number: float) -> float:
    """JSON has no infinity."""
    return math.copysign(_LARGEST_NUMBER, number) if math.isinf(number) else float(number)
