"""Plants slips into a table of text cells, alone and recurring, at rates from one cell to a third of a column."""

import numpy as np
import polars as pl

from odga.cells.rows import CellRows
from odga.cells.slips import DATE_CODES, NUMBER_SLIPS, TEXT_SLIPS, Cell
from odga.cells.style import Style, unit_in
from odga.encode.schema import Schema
from odga.encode.table_cells import TableCells

CODES = [-999, -999, -9999, -99, -9, -1, -1, 0, 0, 99, 999, 9999, 99999, 999.9, -888]
ERROR_WORDS = ["ERROR", "#VALUE!", "#REF!", "#DIV/0!", "invalid", "failed"]
GAP_WORDS = ["NI", "NAC", "x", "s", "NRA", "TBD", "nd", "SUPP", "u", "n.k.", "empty", "<5", "<0.1"]

# How often each kind of slip is drawn, for each kind of column.
OF_ANY = {"other row": 1.5, "next column": 0.4, "changed places": 0.1, "blank": 0.1, "error word": 0.03}
OF_NUMBERS = {"point": 2, "digit": 1.6, "swapped digits": 0.6, "doubled digit": 0.4, "sign": 1, "unit": 0.8, "code": 1}
OF_NUMBERS |= {"misread": 1, "decimal mark": 0.1, "stated unit": 0.1, "label": 0.05, "typing error": 0.1}
OF_NUMBERS |= {"look-alike": 0.04, "stray mark": 0.03}
OF_DATES = {"year": 1.5, "month": 0.7, "day for month": 0.4, "code": 0.4, "misread": 1.5, "date format": 0.4}
OF_DATES |= {"typing error": 0.2}
OF_LABELS = {"typing error": 2.5, "stray mark": 0.2, "look-alike": 0.2, "letter case": 0.2, "garbled": 0.25}
OF_LABELS |= {"accent": 0.1, "cut short": 0.2, "read as a date": 0.04, "stuck key": 0.1, "other mark": 0.3}
OF_VALUES = "sign", "point", "code", "unit", "typing error", "garbled", "year"
OF_A_SOURCE = {
    "number": ["code", "code", "code", "sign", "point", "stated unit", "decimal mark", "label", "error word"],
    "date": ["code", "date format", "date format", "year"],
    "category": ["letter case", "garbled", "stray mark", "typing error", "look-alike"],
}
DENSE = [
    {"typing error": 1},
    {"typing error": 1, "filled down": 1, "stray mark": 0.1},
    {"stuck key": 1},
    {"stuck key": 1, "typing error": 0.2},
    {"filled down": 1},
    None,
]


class Planter:
    def __init__(self, frame: pl.DataFrame, rng: np.random.Generator):
        self.clean, self.rng, self.names = [column.to_list() for column in frame.fill_null("")], rng, frame.columns
        self.cells, self.rows = (
            [list(column) for column in self.clean],
            CellRows(TableCells(Schema.infer(frame), frame)),
        )
        self.styles = [Style.fit(self.rows, name) for name in self.names]
        self.n_rows, self.n_columns = frame.shape
        self.tastes, self.stuck = {}, str(rng.choice(list("xxzqk#_")))

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(dict(zip(self.names, self.cells, strict=True)), dict.fromkeys(self.names, pl.String))

    def wrong(self) -> dict:
        """The right text of each cell that was changed."""
        return {
            (row, name): old
            for name, olds, news in zip(self.names, self.clean, self.cells, strict=True)
            for row, (old, new) in enumerate(zip(olds, news, strict=True))
            if old != new
        }

    def scattered(self, n_cells: int) -> None:
        for row, column in zip(*self.rng.integers([[self.n_rows], [self.n_columns]], size=(2, n_cells)), strict=True):
            # Many real errors are found in the newest row, or were copied along with their value.
            row = self.n_rows - 1 if self.rng.random() < min(1 / n_cells, 0.15) else int(row)
            cells, kind, seed = self.clean[column], self.drawn_kind(column), self.rng.integers(2**32)
            is_copied = self.rng.random() < min(2 / n_cells, 0.3) and cells.count(cells[row]) <= 8 and kind in OF_VALUES
            for each in [at for at, cell in enumerate(cells) if cell == cells[row]] if is_copied else [row]:
                self.plant(each, int(column), kind, np.random.default_rng(seed))

    def subtle(self, column: int) -> None:
        """A few cells of one column, mostly off by so little that only their context shows it. They may be a run of
        rows, or all the rows of one value.
        """
        rng, cells, is_measured = self.rng, np.array(self.clean[column]), self.rows.is_measured(self.names[column])
        rows, seed, chance = rng.integers(self.n_rows, size=rng.integers(1, 8)), rng.integers(2**32), rng.random()
        kinds = {"misread" if is_measured else "other row": 1} if rng.random() < 0.4 + 0.3 * is_measured else None
        rows[0] = self.n_rows - 1 if rng.random() < 0.2 else rows[0]
        if chance < 0.1:
            rows = (rows[0] + np.arange(len(rows))) % self.n_rows
        elif (
            chance < 0.5
            and is_measured
            and 1 < len(copies := np.flatnonzero(cells == cells[rows[0]])) < self.n_rows / 30
        ):
            rows, chance, kinds = copies, 0, {rng.choice(["sign", "sign", "point", "misread"]): 1}
        for row in rows.tolist():
            is_alike = kinds and is_measured and (chance < 0.1 or seed % 2)
            self.plant(row, column, self.drawn_kind(column, kinds), np.random.default_rng(seed) if is_alike else None)

    def typical(self, kind: str) -> None:
        rng, last = self.rng, self.n_columns - 1
        rows, cells = rng.integers(self.n_rows, size=rng.integers(1, 5)), np.array(self.clean[last])
        if kind == "zeros":
            rows = self.some_rows(self.share(0.005, 0.14))
        elif kind == "newest":
            rows, kind = np.array([self.n_rows - 1]), rng.choice(["misread", "digit"])
        elif kind == "site":
            rows, kind = np.flatnonzero(np.array(self.clean[-4]) == self.clean[-4][rows[0]]), "sign"
        for row in rows[cells[rows] != ""].tolist():
            self.plant(row, last, kind)

    def recurring(self, column: int) -> None:
        """One cause, which damages a column's cells in one way; or damages one value wherever it stands."""
        seed = self.rng.integers(2**32)
        kind = self.drawn_kind(column)
        if self.rows.is_measured(self.names[column]) and self.rng.random() < 0.5:
            kinds = ["code", "code", "code", "stated unit", "decimal mark", "error word", "label", "label"]
            kind = self.rng.choice(
                ["code", "date format", "date format"] if self.rows.column(self.names[column]).role == "date" else kinds
            )
        if with_units := [place for place, style in enumerate(self.styles) if unit_in(style.after)]:
            column, kind = (
                int(self.rng.choice(with_units)),
                self.rng.choice(["unit's name", "unit's name", "stated unit"]),
            )
        rows = self.some_rows(self.share(0.004, 0.03 if kind in ("other row", "blank", "changed places") else 0.35))
        if self.rng.random() < 0.25:
            rows = np.flatnonzero(np.array(self.clean[column]) == self.clean[column][rows[0]])[
                : self.rng.integers(2, 6)
            ]
        for row in rows.tolist():
            self.plant(
                row, column, kind, np.random.default_rng(seed) if kind != "typing error" or seed % 4 == 0 else None
            )

    def clustered(self, column: int) -> None:
        """One cause in rows that belong together: those of a period, a site or a source."""
        rng, role = self.rng, self.rows.column(self.names[column]).role
        other = self.names[rng.integers(self.n_columns)]
        places = self.rows.numbers(other) if self.rows.is_measured(other) else self.rows.keys(other)
        order = np.arange(self.n_rows) if other == self.names[column] else np.argsort(places, kind="stable")
        kind, seed = rng.choice(OF_A_SOURCE.get(role, OF_A_SOURCE["category"])), rng.integers(2**32)
        if unit_in(self.styles[column].after):
            kind = rng.choice(["unit's name", "stated unit"])
        rows = np.roll(order, rng.integers(self.n_rows))[: 2 + int(self.share(0.004, 0.3) * self.n_rows)]
        for row in rows[rng.random(len(rows)) < rng.uniform(0.3, 2)].tolist():
            self.plant(row, column, kind, np.random.default_rng(seed))

    def dense(self) -> None:
        kinds, most = DENSE[self.rng.integers(len(DENSE))], self.share(0.02, 0.6)
        for column in np.flatnonzero(self.rng.random(self.n_columns) < self.rng.uniform(0.4, 1.2)).tolist():
            for row in self.some_rows(most * self.rng.uniform(0.3, 1)).tolist():
                self.plant(row, column, self.drawn_kind(column, kinds))

    def disputed(self) -> None:
        """Several sources tell of one thing. They leave cells blank, and copy each other's errors."""
        repeating = [place for place, cells in enumerate(self.clean) if 8 < len(set(cells)) < self.n_rows / 4]
        most, sources = self.rng.uniform(0.15, 0.75), np.unique(self.clean[-1], return_inverse=True)[1]
        evenness = self.rng.choice([0.5, 2, 50])  # Some sources are sloppy, and each in its own way.
        rates = self.rng.beta(evenness * most, evenness * (1 - most), sources.max() + 1)
        for column in repeating[1:-1] if repeating[-1:] == [self.n_columns - 1] else repeating[1:]:
            mixes = self.rng.dirichlet(evenness * self.rng.dirichlet([2, 0.3, 2, 0.5]) + 0.01, len(rates))
            for row in np.flatnonzero(
                self.rng.random(self.n_rows) < rates[sources] * self.rng.uniform(0.6, 1)
            ).tolist():
                kind = self.rng.choice(["blank", "other row", "copied error", "typing error"], p=mixes[sources[row]])
                self.plant(row, column, kind)

    def habit(self) -> None:
        """No error: the table's own abbreviation for a gap, a limit of detection, a unit, or a count of its rows."""
        numbers = [place for place, name in enumerate(self.names) if self.rows.column(name).role == "number"]
        word, unit = str(self.rng.choice(GAP_WORDS)), str(self.rng.choice([" kg", " cm", " oz", "%", " min", " ml"]))
        for column in self.rng.permutation(numbers)[: self.rng.integers(1, 4)].tolist():
            if self.rng.random() < 0.5:
                for row in self.some_rows(max(self.share(0.005, 0.4), 4 / self.n_rows)).tolist():
                    self.clean[column][row] = word
            else:
                self.clean[column] = [cell + unit * cell[-1:].isdigit() for cell in self.clean[column]]
        prefix, start = self.rng.choice(["", "", "", "R", "order_", "T-"]), self.rng.choice([0, 1, 1, 100, 995])
        counter = {"index": [f"{prefix}{start + row}" for row in range(self.n_rows)]}
        self.__init__(pl.DataFrame(counter | dict(zip(self.names, self.clean, strict=True))), self.rng)

    def share(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def some_rows(self, share: float) -> np.ndarray:
        return self.rng.permutation(self.n_rows)[: max(round(share * self.n_rows), 1)]

    def drawn_kind(self, column: int, weights: dict | None = None) -> str:
        own = {"number": OF_NUMBERS, "date": OF_DATES}.get(self.rows.column(self.names[column]).role, OF_LABELS)
        # Each table has its own mix.
        weights = {
            kind: w * self.tastes.setdefault(kind, self.rng.gamma(3)) for kind, w in (weights or OF_ANY | own).items()
        }
        return list(weights)[
            np.searchsorted(np.cumsum(list(weights.values())), self.rng.random() * sum(weights.values()))
        ]

    def plant(self, row: int, column: int, kind: str, rng: np.random.Generator | None = None) -> None:
        old, name = self.clean[column][row], self.names[column]
        if old in ("", "NA") or self.cells[column][row] != old:
            return
        new = self.damaged(row, column, kind, rng or self.rng)
        if new is None or new == "NA" or (not new and kind != "blank"):
            return
        if kind not in TEXT_SLIPS and self.rows.is_measured(name) and _is_same_number(old, new):
            return
        self.cells[column][row] = new
        if kind == "changed places" and column + 1 < self.n_columns:
            self.cells[column + 1][row] = old

    def damaged(self, row: int, place: int, kind: str, rng: np.random.Generator) -> str | None:
        cells, name, style = self.clean[place], self.names[place], self.styles[place]
        text, column, at = cells[row], self.rows.column(name), int(rng.integers(len(cells[row])))
        if kind == "garbled":
            text = text[:at] + rng.choice(list("éüöñ")) + text[at + 1 :] if text.isascii() else text
            if rng.random() < 0.5:
                written, read = [
                    ("cp1252", "utf-8"),
                    ("cp1252", "utf-8"),
                    ("mac_roman", "cp1252"),
                    ("cp1252", "cp437"),
                ][rng.integers(4)]
                return text.encode(written, "replace").decode(read, "replace")
        if kind in TEXT_SLIPS:
            is_apt = (column.role == "number" and np.isfinite(self.rows.parsed(name)[row])) or kind != "stated unit"
            return TEXT_SLIPS[kind].damage(Cell(text, column, style), rng) if is_apt else None
        match kind:
            case "other row":
                return cells[rng.integers(self.n_rows)]
            case "filled down":
                return cells[min(rng.geometric(0.15) - 1, row)]
            case "copied error":
                same = np.random.default_rng([*text.encode(), rng.geometric(0.5)])
                return self.damaged(row, place, same.choice(["other row", "misread", "typing error"]), same)
            case "next column" | "changed places":
                return self.clean[place + 1 if place + 1 < self.n_columns else place - 1][row]
            case "blank":
                return ""
            case "error word":
                return rng.choice(ERROR_WORDS)
            case "accent":
                return text[:at] + rng.choice(list("éèñüö’")) + text[at + 1 :]
            case "cut short":
                return text[:at] if rng.random() < 0.5 else text[at:]
            case "read as a date":
                return rng.choice([f"{at + 1}-Mar", f"Sep-{at + 60}", f"0.{rng.integers(10**8)}"])
            case "other mark":
                mark = rng.choice([each for each in text if not each.isalnum()] or [text[at]])
                return text.replace(mark, rng.choice(["", " ", ".", "-", ","]), rng.choice([1, -1]))
            case "stuck key":
                return text.replace(text[at], self.stuck)
        if (
            not self.rows.is_measured(name)
            or np.isnan(number := self.rows.table.numbers(name)[row : row + 1]).all()
            or np.isinf(number).all()
        ):
            return None
        numbers = self.rows.numbers(name)
        if kind == "zeros":
            variants = [0]
        elif kind == "above its bound":
            variants = np.round([float(self.clean[place - 1][row]) * rng.uniform(1.03, 1.7)], style.decimals)
        elif kind == "other time":
            variants = number + rng.uniform(0.25, 0.75) * (86_400 if column.clock else 1)
        elif kind == "code" and not column.clock:
            variants = DATE_CODES[1:] if column.role == "date" else CODES
        elif kind == "misread" and column.role == "date":
            days = rng.choice([-1, 1]) * np.exp(rng.uniform(0, 4.5))
            variants = number + (rng.uniform(-0.5, 0.5) if number[0] % 1 and rng.random() < 0.8 else np.rint(days))
        elif column.clock:
            variants = number + rng.uniform(0, 86_400) * (1 if kind != "misread" else np.exp(rng.uniform(-6, 0)))
        elif kind == "misread":
            size = np.exp(rng.uniform(-3.5, 0.7))
            moved = (
                number * np.exp(size * rng.choice([-1, 1]))
                if rng.random() < 0.6
                else number + rng.normal() * np.nanstd(numbers)
            )
            variants = np.round(moved, style.decimals + (rng.random() < 0.15))
        elif kind in NUMBER_SLIPS and NUMBER_SLIPS[kind].role == column.role:
            variants = np.concatenate(list(NUMBER_SLIPS[kind].variants(number, style)))
            # Small shifts of the point, and errors in the first two digits, are the commoner ones.
            variants = variants[: rng.choice([2, 4, 4, 6])] if kind == "point" else variants[: rng.choice([20, 20, 30])]
        else:
            return None
        variants = np.asarray(variants, float)[np.isfinite(variants)]
        if not len(variants):
            return None
        new = variants[rng.integers(len(variants), size=1)]
        new = np.array([float(f"{new[0]:.15g}")]) if column.role == "number" else new  # No noise gives a slip away.
        return (
            f"{int(new[0] // 3600 % 24):02}:{int(new[0] // 60 % 60):02}"
            if column.clock
            else style.written(new, column)[0]
        )


def _is_same_number(old: str, new: str) -> bool:
    try:
        return float(old) == float(new)
    except ValueError:
        return False


def planted(frame: pl.DataFrame, regime: str, rng: np.random.Generator) -> tuple[pl.DataFrame, dict]:
    """The damaged table, and the right text of each wrong cell by its row and column."""
    planter = Planter(frame, rng)
    if rng.random() < {"recurring": 0.4, "narrow": 0.05}.get(regime, 0.15):
        planter.habit()
    if regime == "dense":
        planter.dense()
    elif regime == "disputed":
        planter.disputed()
    elif regime in ("recurring", "clustered"):
        for column in rng.integers(planter.n_columns, size=rng.integers(1, 5)).tolist():
            (planter.recurring if regime == "recurring" else planter.clustered)(column)
    elif regime in ("subtle", "narrow"):
        column = (
            planter.n_columns - 1 if regime == "narrow" and rng.random() < 0.75 else rng.integers(planter.n_columns)
        )
        (planter.subtle if rng.random() < 0.88 else planter.recurring)(int(column))
        if regime == "narrow":
            return planter.frame(), planter.wrong()
    n_cells = (
        frame.height * frame.width * planter.share(0.001, 0.02) if regime in ("scattered", "later") else rng.integers(9)
    )
    planter.scattered(int(n_cells) + 2)
    if regime == "later":  # A model is fitted on the first half, which is right, and meets the second.
        half = planter.n_rows // 2
        planter.cells = [right[:half] + own[half:] for right, own in zip(planter.clean, planter.cells, strict=True)]
    return planter.frame(), planter.wrong()
