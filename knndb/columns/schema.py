"""A dataset's attributes, and the conventions by which its files are read."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from knndb.columns.summary import Summary
from knndb.columns.words import Words
from knndb.common.text import Names

ALWAYS_MISSING = ("?",)
MISSING_AMONG_NUMBERS = ("na", "n/a", "nan", "null", "#n/a")


@dataclass(frozen=True, eq=False)
class Attribute:
    """Every value has a number: itself, a date's days, a time's seconds, or a word's code."""

    name: str
    type: str
    compared: bool = True
    words: Words = field(default_factory=Words)
    range: tuple[float, float] | None = None
    distance: str | None = None
    summary: Summary = field(default_factory=Summary)
    missing: int = 0
    key: int = -1  # identifies its stored values
    parameter: float | None = None  # a number that its local distance takes, such as a period
    parts: int = 0  # of a location or a vector: the numeric attributes right after it, which hold its numbers
    part_of: str | None = None

    @property
    def has_words(self) -> bool:
        return self.type == "ordinal" or self.has_codes

    @property
    def has_codes(self) -> bool:
        """Whether its numbers only tell its words apart, so that any new word can get one."""
        return self.type == "nominal" or self.has_items

    @property
    def has_items(self) -> bool:
        """Whether each of its values is a bag of items: the words of a text, or tags."""
        return self.type in ("text", "tags")

    @property
    def weighed_as(self) -> str:
        """The name that a weight set knows it by."""
        return self.part_of or self.name

    @property
    def is_empty(self) -> bool:
        """Whether it has no value yet."""
        return not len(self.words) if self.has_words else math.isnan(self.summary.low)


@dataclass(frozen=True)
class Conventions:
    """What `load` decided or was told, to apply to every later file."""

    label: str | None = None
    id: str | None = None
    example_weight: str | None = None  # a kept attribute
    columns: tuple[str, ...] = ()
    missing_in_text: tuple[str, ...] = ()
    missing_in_numbers: tuple[str, ...] = MISSING_AMONG_NUMBERS
    missing_by_column: Mapping[str, Sequence[str]] = field(default_factory=dict)  # folded; they add to the above
    case: str | None = None
    decimal: str | None = None
    had_decimal_commas: bool = False  # then a later 2.500 may well have thousands
    units: Mapping[str, str] = field(default_factory=dict)  # by attribute
    records_units: bool = False  # without it, an attribute that has no unit here may still have had a sign
    dates: str | None = None
    image_size: str | None = None
    grey: bool | None = None

    @property
    def keep_case(self) -> bool:
        return self.case == "keep"

    @property
    def headings(self) -> list[str]:
        """The columns that have a name, by which a later file's header is found."""
        return [name for name in self.columns if name]

    def with_unit(self, name: str, unit: str | None) -> "Conventions":
        return self if unit is None else dataclasses.replace(self, units={**self.units, name: unit})


@dataclass(frozen=True, eq=False)
class Schema:
    attributes: tuple[Attribute, ...]
    conventions: Conventions

    @cached_property
    def slots(self) -> Names:
        """Finds an attribute's position, which is also its column in a matrix of cells."""
        return Names((attribute.name for attribute in self.attributes), "attribute")

    @property
    def example_weight_slot(self) -> int | None:
        return self.slots.get(self.conventions.example_weight)

    @cached_property
    def compared(self) -> list[int]:
        """A location or a vector counts once."""
        return [slot for slot in self.compared_with_parts if self.attributes[slot].part_of is None]

    @cached_property
    def compared_with_parts(self) -> list[int]:
        return [slot for slot, attribute in enumerate(self.attributes) if attribute.compared]

    @cached_property
    def compounds(self) -> list[int]:
        """The attributes that have parts. They have no column in any source."""
        return [slot for slot, attribute in enumerate(self.attributes) if attribute.parts]

    def parts(self, slot: int) -> range:
        return range(slot + 1, slot + 1 + self.attributes[slot].parts)
