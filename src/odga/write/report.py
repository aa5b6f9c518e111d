"""The findings as one HTML page, of under 5 MB whatever they hold."""

from collections.abc import Mapping
from functools import partial

from odga.write.charts import FRAME, map_chart, score_chart, show_score
from odga.write.findings import CellCount, Findings, SuspectCell, headline
from odga.write.html import render
from odga.write.report_download import Download, download_of
from odga.write.row_detail import REASON_CHARACTERS, detail_within, shown_cell

_MOST_BYTES = 4_900_000
_DOWNLOAD_SHARE = 0.4


def report_html(findings: Findings) -> str:
    """Texts and lists are cut short in the templates. The rows' details and cells share the room that is left."""
    rows = findings.strangest
    ranks = {row.row: row.rank for row in rows}
    row_map = findings.row_map
    page = partial(
        render,
        "report.html",
        findings=findings,
        headline=headline(findings),
        rows=rows,
        ranks=ranks,
        by_rank={row.rank: row for row in rows},
        group_of={pattern: index for index, (pattern, _) in enumerate(findings.groups)},
        cells_by_kind=_cells_by_kind(findings),
        columns_by_role=_columns_by_role(findings.roles),
        frame=FRAME,
        histogram=score_chart(*findings.histogram, findings.threshold),
        row_map=map_chart(row_map, findings.threshold, ranks) if row_map and len(row_map.rows) else None,
        show_score=show_score,
        shown_cell=shown_cell,
        reason_characters=REASON_CHARACTERS,
    )
    room = _MOST_BYTES - len(page(details={}, download=Download([], 0)).encode())
    download = download_of(findings, int(_DOWNLOAD_SHARE * room)) if rows else Download([], 0)
    details = {row.rank: detail_within(row.diagnosis, (1 - _DOWNLOAD_SHARE) * room / len(rows)) for row in rows}
    return page(details=details, download=download)


def _cells_by_kind(findings: Findings) -> dict[CellCount, list[SuspectCell]]:
    examples: dict[tuple[str, str], list[SuspectCell]] = {}
    for cell in findings.cells:
        examples.setdefault((cell.column, cell.kind), []).append(cell)
    return {count: examples.get((count.column, count.kind), []) for count in findings.cell_counts}


def _columns_by_role(roles: Mapping[str, str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for name, role in roles.items():
        columns.setdefault(role, []).append(name)
    return columns
