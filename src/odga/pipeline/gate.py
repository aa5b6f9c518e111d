"""The conditions on which a scheduled check fails."""

from dataclasses import dataclass

from odga.wording import counted, percentage
from odga.write.summary import Summary


@dataclass(frozen=True)
class Gate:
    most_flagged: int | float | None = None  # an int is a number of rows, and a float a share of them
    fails_on_shift: bool = False
    fails_on_rules: bool = False
    history: str | None = None
    accepts: bool = False  # the delivery, whatever its shifts

    def failures(self, findings: Summary) -> list[str]:
        """A sentence for each condition that is met."""
        found, flagged, most = [], findings.n_flagged, self.most_flagged
        rows = f"{counted(flagged, 'row')} {'is' if flagged == 1 else 'are'} flagged"
        if findings.n_set_aside and not self.accepts:  # Or the worse a file was, the sooner it would pass.
            flagged += findings.n_set_aside
            rows = f"{counted(flagged, 'row')} are flagged or have a broken cell"
        if isinstance(most, float) and flagged / findings.n_rows > most:
            found.append(f"{rows} ({percentage(flagged, findings.n_rows)}), and --fail-above allows {100 * most:g}%.")
        elif isinstance(most, int) and flagged > most:
            found.append(f"{rows}, and --fail-above allows {most:,}.")
        if self.fails_on_shift and not self.accepts:
            found += map(str, findings.shifts)
        if self.fails_on_rules and (broken := [count for count in findings.rules.values() if count]):
            found.append(f"{counted(len(broken), 'rule')} broken, {counted(sum(broken), 'time')} in all.")
        return found
