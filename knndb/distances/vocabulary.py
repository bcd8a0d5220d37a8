"""Some numbers for each word or tag: its IDF, or its points."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from knndb.common.arrays import Floats


@dataclass(frozen=True, eq=False)
class Vocabulary:
    items: pa.Array  # in ascending order
    outputs: Floats  # a row for each

    @classmethod
    def of(cls, items: pa.Array, outputs: Floats) -> "Vocabulary":
        rising = pc.sort_indices(items).to_numpy()
        return cls(items.take(rising).cast(pa.large_string()), outputs[rising])

    @cached_property
    def digest(self) -> str:
        spelled = "\n".join(self.items.to_pylist()).encode()
        return hashlib.blake2b(spelled + self.outputs.tobytes(), digest_size=16).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)
