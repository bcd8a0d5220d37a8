"""Packs the queries' values into the index's bits, so that SQL can count many mismatches at once."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from knndb.common.arrays import Floats, Ints, nullable
from knndb.index.layout import Layout


class Packing:
    """The query columns that stand for some columns compared by overlap. Their names start with `prefix`."""

    def __init__(self, layout: Layout, columns: Mapping[str, Floats], prefix: str) -> None:
        self.query_columns: dict[str, pa.Array | Ints] = {}
        self.bit_columns: list[tuple[str, str]] = []  # the query's, and the index's that it is matched with
        self.uncommon: str | None = None  # the query column that counts its values without a bit
        self.rare: list[str] = []  # the columns where an example may share such a value, which is in COLUMN_rare

        positions = {name: layout.positions(name, values) for name, values in columns.items()}
        for name, bits in layout.bits(positions).items():
            self.bit_columns.append((f"{prefix}_{name}", name))
            self.query_columns[f"{prefix}_{name}"] = bits

        without_bit = np.sum([found < 0 for found in positions.values()], axis=0, dtype=np.int32)
        if without_bit.any():
            self.uncommon = f"{prefix}_uncommon"
            self.query_columns[self.uncommon] = without_bit

        for name, values in columns.items():
            if name in layout.with_rare_values:
                self._add_rare(name, np.where(positions[name] < 0, values, np.nan))

    def _add_rare(self, name: str, rare_values: Floats) -> None:
        if not np.isnan(rare_values).all():
            self.rare.append(name)
            self.query_columns[f"{name}_rare"] = nullable(rare_values)
