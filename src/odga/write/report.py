"""The findings as one HTML page, of under 5 MB whatever they hold."""

from collections.abc import Mapping

from odga.explain.clues import Comparison, Diagnosis
from odga.write.charts import FRAME, map_chart, score_chart, show_score
from odga.write.findings import Findings, headline
from odga.write.html import embedded_json, render

_MOST_ROWS = 500
# Enough to judge the threshold by. A report is forwarded, so it should not carry more ordinary rows than that.
_RUNNERS_UP = 20
_DETAIL_BYTES = 2_400_000
_CELL_CHARACTERS = 80


def report_html(findings: Findings) -> str:
    """Texts and lists are cut short in the template; the comparisons, which are most of the page, here."""
    rows = findings.strangest[: min(findings.n_flagged + _RUNNERS_UP, _MOST_ROWS)]
    ranks = {row.row: row.rank for row in rows}
    row_map = findings.row_map
    return render(
        "report.html",
        findings=findings,
        headline=headline(findings),
        rows=rows,
        by_rank={row.rank: row for row in rows},
        group_of={pattern: index for index, (pattern, _) in enumerate(findings.groups)},
        details={row.rank: _detail(row.diagnosis, _DETAIL_BYTES // len(rows)) for row in rows},
        columns_by_role=_columns_by_role(findings.roles),
        frame=FRAME,
        histogram=score_chart(*findings.histogram, findings.threshold),
        row_map=map_chart(row_map, findings.threshold, ranks) if row_map and len(row_map.rows) else None,
        show_score=show_score,
        shorten=_shorten,
    )


def _detail(diagnosis: Diagnosis, budget: int) -> list[object]:
    """As many lines as fit into `budget` bytes."""
    lines: list[object] = []
    words = {(clue.column, clue.value) for clue in diagnosis.clues if clue.word}
    for column, value, similar, numbers, share in sorted(diagnosis.comparisons, key=_interest):
        if (column, value) in words:
            column, value = f'"{value}" in {column}', "present" if similar == "absent" else "absent"
        texts = [_shorten(text, _CELL_CHARACTERS) for text in (column, value, similar)]
        line = [*texts, round(100 * share), numbers and _gauge(*numbers)]
        budget -= len(embedded_json(line).encode(errors="replace")) + 1
        if budget < 0:
            break
        lines.append(line)
    return lines


def _interest(comparison: Comparison) -> tuple[float, bool]:
    """Blamed columns come first, and those in which the row equals similar rows last."""
    return -comparison.share, comparison.value == comparison.similar


def _gauge(value: float, low: float, high: float) -> list[int]:
    """The three numbers in percent of a line. The range takes the middle, unless the value needs the room."""
    middle, reach = low / 2 + high / 2, 3 * (high / 2 - low / 2)
    start, end = min(value, middle - reach), max(value, middle + reach)
    half = end / 2 - start / 2  # Halves, because the difference of two huge numbers may overflow.
    return [round((at / 2 - start / 2) / half * 100) if 0 < half < float("inf") else 50 for at in (value, low, high)]


def _columns_by_role(roles: Mapping[str, str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for name, role in roles.items():
        columns.setdefault(role, []).append(name)
    return columns


def _shorten(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
