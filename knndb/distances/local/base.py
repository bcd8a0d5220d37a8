"""What a local distance declares. Whatever it leaves out only makes a search slower, never wrong."""

import enum
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import pyarrow as pa

from knndb.columns.schema import Attribute
from knndb.common.arrays import Floats
from knndb.common.errors import UsageError
from knndb.distances.pieces import EmbeddingSpace, Piece
from knndb.distances.vocabulary import Vocabulary
from knndb.examples.cases import Cases
from knndb.examples.training import Training
from knndb.options.metrics import METRICS
from knndb.options.settings import Settings

NUMBER_TYPES: tuple[str, ...] = ("numeric", "date", "datetime", "time")
WORD_TYPES: tuple[str, ...] = ("nominal", "ordinal")


class Floor(enum.Enum):
    """What the index's boxes keep of an attribute, to tell how near an example in a box can be at best."""

    RANGES = enum.auto()  # the range of each column, which the macro `floor` of the distance's SQL file reads
    BITS = enum.auto()  # a bit for each common value; only for a distance that is 0 between equal values, else 1


@dataclass(frozen=True)
class Fitting:
    """All that a local distance is fitted from."""

    training: Training
    settings: Settings
    slot: int
    weight: float
    gap: float | None

    @property
    def attribute(self) -> Attribute:
        return self.training.schema.attributes[self.slot]

    @property
    def scaling(self) -> str:
        return self.settings.scale or METRICS[self.settings.metric].scale


@dataclass(frozen=True)
class LocalDistance(ABC):
    """How one attribute's values are compared, fitted to some examples. Its formula is in sql/distances/KIND.sql.

    Indexes are reused between equal objects, so a subclass's own fields must tell apart whatever the examples
    and the rest of the measure do not decide.
    """

    kind: ClassVar[str]
    types: ClassVar[tuple[str, ...]]  # of the attributes that it can compare
    parameter: ClassVar[str | None] = None  # what it calls the number that the user gives it, which becomes `scale`
    flags_far_values: ClassVar[bool] = False  # whether a value far outside the examples' range makes an outlier

    sees_labels: ClassVar[bool] = False  # whether `fit` does, so that validation must fit it without the one predicted
    places_gaps: ClassVar[bool] = False  # whether a missing value has coordinates, like any other
    has_fixed_coordinates: ClassVar[bool] = False  # whether they owe nothing to `fit`, so that an index can be stored

    # What its SQL reads, beside the values' numbers and any coordinates.
    needs_words: ClassVar[bool] = False
    needs_table: ClassVar[bool] = False
    reads_lists: ClassVar[bool] = False

    # Ways to go faster, with `embed`.
    floor: ClassVar[Floor | None] = None
    slope: ClassVar[float] = 1.0  # the distance across one `scale` of a column; it only shapes the tree
    is_straight: ClassVar[bool] = False  # whether it is just its columns' absolute differences, at exactly that slope
    wide_kind: ClassVar[str | None] = None  # whose SQL compares hundreds of such attributes as rows, one number each

    slot: int
    weight: float
    scale: float = 1.0
    gap: float | None = 1.0  # the least distance to a missing value; None skips the attribute there
    low: float | None = None  # the ends of the range, where they can widen the gap
    high: float | None = None

    @classmethod
    def check(cls, attribute: Attribute) -> None:
        """Refuse an attribute that a user has named this distance for, if it cannot compare it."""
        if attribute.type not in cls.types and cls.types == WORD_TYPES:
            raise UsageError(
                f"--distance {cls.kind} compares words. Add --type nominal to treat {attribute.name!r} so."
            )
        if attribute.type not in cls.types:
            raise UsageError(f"--distance {cls.kind} cannot compare {attribute.name!r}, which is {attribute.type}.")
        if cls.parameter and attribute.parameter is None:
            raise UsageError(f"--distance {cls.kind} needs a {cls.parameter} for {attribute.name!r}.")

    @classmethod
    def fit(cls, fitting: Fitting) -> Self:
        """It may read the schema's statistics, `training.classes` and `training.value_counts`, but no example."""
        given = fitting.attribute.parameter if cls.parameter else None
        return cls(fitting.slot, fitting.weight, 1.0 if given is None else given, fitting.gap)

    @classmethod
    @abstractmethod
    def centre(cls, attribute: Attribute, known: Floats) -> float:
        """A centroid's value, from the class's known values in ascending order. There is at least one."""

    @abstractmethod
    def between(self, firsts: Floats, seconds: Floats) -> Floats:
        """The distance in NumPy, for learning and for shortlists: between rows of `placed`, and NaN for a gap."""

    def lists(self, cases: Cases, placed: Floats) -> dict[str, pa.Array]:
        """If it reads lists: each case's `bag`, `numbers` or both; null where the value is missing."""
        raise NotImplementedError

    @property
    def vocabulary(self) -> Vocabulary | None:
        """What SQL needs to make those lists from the stored values."""
        return None

    @property
    def width(self) -> int:
        """How many coordinates SQL compares in place of a value's number; 0 if it compares the number."""
        return 0

    def coordinates(self, numbers: Floats) -> Floats:
        """A row of `width` coordinates for each number, NaN where it is missing."""
        raise NotImplementedError

    @property
    def looks_up_coordinates(self) -> bool:
        """Whether SQL needs them listed for each number."""
        return self.width > 0

    def placed(self, cases: Cases) -> Floats:
        """What a search compares: a row for each case."""
        numbers = cases.cells[:, self.slot]
        return self.coordinates(numbers) if self.width else numbers[:, None]

    @property
    def slots(self) -> list[int]:
        """The attributes that it reads."""
        return [self.slot]

    @property
    def name(self) -> str:
        """Tells its columns from those of others."""
        return str(self.slot)

    def embed(self, columns: Mapping[str, Floats], has_gaps: bool, space: EmbeddingSpace) -> list[Piece]:
        """Dimensions for the matrix shortlist, from this attribute's columns. `EmbeddingSpace` has the rule."""
        return []

    @property
    def counts_mismatches(self) -> bool:
        return self.floor is Floor.BITS
