"""What is kept of a row that has a verdict, and compared with other rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from odga.encode.points import Points
from odga.encode.table_cells import TableCells
from odga.kernels.columns import Selection
from odga.kernels.matrix import Array, Sparse, entry_rows, reduce_rows, squared_norms, with_values
from odga.parsing.clocks import DAY
from odga.parsing.levels import mixed_bits
from odga.stored import stored
from odga.verdicts.scored import Fitted, Scored

# A later file may be wider than the fitted one, so the width leaves room for any feature.
_BAG_WIDTH = 2**48
_BAG_PARTS = 3


@stored("traits")
@dataclass(frozen=True)
class Traits:
    cells: Array
    bag: Sparse  # words and rare cells; each row that is not empty has length 1
    keys: Array  # rows by `key_columns`: hashes, and 0 for none
    surprises: Array  # rows by the measures of AutoODGA's views; other detectors have none
    scores: Array  # before any verdict

    @classmethod
    def of(cls, rows: Scored, model: Fitted) -> "Traits":
        keys = [keys_or_none(rows.table, name) for name in key_columns(model) if rows.table is not None]
        stacked = np.array(keys, np.uint64).reshape(len(keys), len(rows.scores)).T
        points, scorer = rows.points, model.scorer
        surprises = scorer.measures(points).T if hasattr(scorer, "measures") else np.empty((len(points), 0))
        return cls(points.cells, _unit(_bag(points)), stacked, surprises, rows.scores)

    @classmethod
    def joined(cls, parts: Sequence["Traits"]) -> "Traits":
        return cls(
            np.vstack([part.cells for part in parts]),
            sp.vstack([part.bag for part in parts], format="csr"),
            np.vstack([part.keys for part in parts]),
            np.vstack([part.surprises for part in parts]),
            np.concatenate([part.scores for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Array | slice) -> "Traits":
        return Traits(self.cells[rows], self.bag[rows], self.keys[rows], self.surprises[rows], self.scores[rows])

    def cosines(self, others: "Traits") -> Sparse:
        """Rows by others: of their bags."""
        shared = Selection(np.unique(others.bag.indices).astype(np.int64))
        return shared.inside(self.bag) @ shared.inside(others.bag).T


def key_columns(model: Fitted) -> list[str]:
    """The columns that say whose row it is, such as the vendor."""
    roles = model.encoder.schema.roles if model.encoder.schema else {}
    keys = {key for name in roles for key in model.table_views.keys_of(name)}
    return [name for name, role in roles.items() if role == "group" or name in keys]


def keys_or_none(table: TableCells, name: str) -> Array:
    """A later file may lack an identifier column."""
    return table.keys(name) if name in table else np.zeros(len(table), np.uint64)


def point_hashes(points: Points) -> Array:
    """Equal for equal points. Model files hold these hashes, so they must never change."""
    bag, places = _bag(points), np.arange(points.cells.shape[1])
    in_bag = reduce_rows(np.add, bag, _mixed(_bits(bag.data), bag.indices.astype(np.int64) + len(places)))
    return np.asarray(_mixed(_bits(points.cells), places).sum(axis=1) + in_bag)


def row_hashes(rows: Scored) -> Array:
    """Equal for the same row, however it is spelt. They cover what points leave out: dates and identifiers."""
    hashes = point_hashes(rows.points)
    if rows.table is None:
        return hashes
    for place, (name, role) in enumerate(rows.table.schema.all_roles):
        read_as = rows.table.columns[name].role if name in rows.table.columns else role
        if read_as == "date":
            seconds = np.nan_to_num(np.rint(rows.table.numbers(name) * DAY), nan=0.5) + 0.0
            hashes = _mixed(hashes ^ seconds.view(np.uint64), place)
        elif read_as not in ("number", "boolean", "ignore"):
            hashes = _mixed(hashes ^ keys_or_none(rows.table, name), place)
    return hashes


def _bag(points: Points) -> Sparse:
    parts = (
        [points.surprises] if points.words is None else [_unit(points.surprises), points.words.known, points.words.rare]
    )
    spread = [
        sp.csr_array(
            (part.data.astype(np.float32), part.indices.astype(np.int64) * _BAG_PARTS + place, part.indptr),
            shape=(len(points), _BAG_WIDTH),
        ).sorted_indices()
        for place, part in enumerate(parts)
    ]
    return sum(spread[1:], spread[0])


def _unit(rows: Sparse) -> Sparse:
    return with_values(rows, rows.data / np.sqrt(np.maximum(squared_norms(rows), 1e-30))[entry_rows(rows)])


def _bits(values: Array) -> Array:
    return np.asarray((values.astype(np.float32) + np.float32(0)).view(np.uint32), np.uint64)  # -0 becomes 0


def _mixed(bits: Array, places: Array | int) -> Array:
    """The same bits in another place give another hash."""
    return mixed_bits(bits + mixed_bits(np.atleast_1d(places).astype(np.uint64) + np.uint64(1)))
