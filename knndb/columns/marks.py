"""What a column's text shows of how its numbers are written: the decimal mark, and any units."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from knndb.columns.distinct import Values
from knndb.columns.numbers import evident_mark


@dataclass
class Marks:
    rows: int = 0
    rows_of_numbers: int = 0
    only_with_point: int = 0  # distinct values that are numbers only if the decimal mark is a point
    only_with_comma: int = 0
    ambiguous: str | None = None  # the first value such as 1.234 or 1,234
    ambiguous_comma: str | None = None  # the first such as 1,234
    units: list[str] = field(default_factory=list)  # as they first appear

    @classmethod
    def of(cls, chunks: Iterable[Values]) -> "Marks":
        marks = cls()
        for values in chunks:
            marks._add(values)
        return marks

    def _add(self, values: Values) -> None:
        spellings = values.spellings
        self.rows += int(values.counts.sum())
        if not spellings.is_number.any():
            return
        self.rows_of_numbers += int(values.counts[spellings.is_number].sum())
        self.only_with_point += spellings.count_only_with("point")
        self.only_with_comma += spellings.count_only_with("comma")
        self.ambiguous = self.ambiguous or spellings.ambiguous(".,")
        self.ambiguous_comma = self.ambiguous_comma or spellings.ambiguous(",")
        self.units += [unit for unit in spellings.units(spellings.is_number) if unit not in self.units]

    @property
    def are_mostly_numbers(self) -> bool:
        return 2 * self.rows_of_numbers > self.rows

    @property
    def evident(self) -> str | None:
        return evident_mark(self.only_with_point, self.only_with_comma)
