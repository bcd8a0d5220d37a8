"""A batch of a source's rows, on its way to becoming examples."""

from dataclasses import dataclass

import pyarrow as pa

from knndb.columns.rows import Rows
from knndb.common.arrays import Ints
from knndb.examples import hashing, writing


@dataclass(frozen=True)
class Converted:
    rows: Rows
    keys: Ints
    ids: pa.Array
    labels: pa.Array
    contents: Ints
    checksums: Ints  # of all that each row holds, kept columns included

    @classmethod
    def of(cls, rows: Rows, hasher: hashing.ContentHasher, first_key: int, first_number: int) -> "Converted":
        """Rows without ids are numbered from `first_number`."""
        kept = [slot for slot, attribute in enumerate(rows.schema.attributes) if not attribute.compared]
        labels = pa.nulls(len(rows), pa.large_string()) if rows.labels is None else rows.labels
        contents = hasher.of(rows.cells, labels)
        checksums = hashing.mixed(contents + hasher.of_values(rows.cells, kept))
        return cls(rows, writing.new_keys(first_key, len(rows)), rows.names(first_number), labels, contents, checksums)


def digest_of(checksum: int) -> str:
    """From the sum of some rows' checksums, so the same for them in any order."""
    return f"{checksum % 2**64:016x}"
