"""The findings as one HTML page, of under 5 MB whatever they hold."""

from bisect import bisect
from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from odga.findings.causes import Change, Finding
from odga.write.charts import FRAME, map_chart, score_chart, show_score
from odga.write.differences import contrasted
from odga.write.html import embedded_size, render, stem_of
from odga.write.report_download import Download, cells_csv, download_of
from odga.write.row_detail import LONGEST_REASON, detail_within
from odga.write.summary import Summary, headline
from odga.write.trend_charts import trend_chart

_MOST_BYTES, _CELLS_BYTES, _CHANGES_BYTES = 4_900_000, 600_000, 300_000
_MOST_FINDINGS, _MOST_CHANGES = 60, 50


def report_html(findings: Summary) -> str:
    """Texts and lists are cut short in the templates. The rows' details and cells share the room that is left."""
    rows = findings.strangest
    ranks = {row.row: row.rank for row in rows}
    row_map, causes = findings.row_map, findings.causes[:_MOST_FINDINGS]
    page = partial(
        render,
        "report.html",
        findings=findings,
        trend_chart=trend_chart,
        headline=headline(findings),
        rows=rows,
        ranks=ranks,
        by_rank={row.rank: row for row in rows},
        causes=causes,
        changes_of=lambda found: _changes_within(found, _CHANGES_BYTES // len(causes)),
        cause_of={found.title: index for index, found in enumerate(causes)},
        stem=stem_of(findings.source),
        listed_titles={entry.title for row in rows for entry in row.entries},
        frame=FRAME,
        histogram=score_chart(*findings.histogram, findings.threshold),
        row_map=map_chart(row_map, findings.threshold, ranks) if row_map and len(row_map.rows) else None,
        show_score=show_score,
        contrasted=contrasted,
        reason_characters=LONGEST_REASON,
    )
    room = _MOST_BYTES - len(page(details={}, download=Download([], 0), cells=("", 0)).encode())
    cells = cells_csv(findings.cells, min(room // 2, _CELLS_BYTES))
    room -= embedded_size(cells)
    download = download_of(findings, room // 4) if rows else Download([], 0)
    room -= embedded_size(download)
    details = {row.rank: detail_within(row.diagnosis, row.entries, room / len(rows)) for row in rows}
    return page(details=details, download=download, cells=cells)


def _changes_within(found: Finding, budget: int) -> Sequence[Change]:
    """The first one in any case."""
    changes = found.changes[:_MOST_CHANGES] if found.is_of_cells else ()
    sizes = (embedded_size([contrasted(old, new), contrasted(new or "", old)]) for old, new, *_ in changes)
    return changes[: max(bisect(list(accumulate(sizes)), budget), 1)]
