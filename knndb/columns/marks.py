"""What a column's text shows of how its numbers are written: the decimal mark, and any units."""

from dataclasses import dataclass, field

from knndb.columns.distinct import Values
from knndb.columns.numbers import evident_mark


@dataclass(frozen=True)
class Marks:
    rows: int = 0
    rows_of_numbers: int = 0
    only_with_point: int = 0  # distinct values that are numbers only if the decimal mark is a point
    only_with_comma: int = 0
    ambiguous: str | None = None  # the first value such as 1.234 or 1,234
    ambiguous_comma: str | None = None  # the first such as 1,234
    units: list[str] = field(default_factory=list)  # as they first appear

    @classmethod
    def of(cls, values: Values) -> "Marks":
        spellings, rows = values.spellings, int(values.counts.sum())
        if not spellings.is_number.any():
            return cls(rows)
        return cls(
            rows=rows,
            rows_of_numbers=int(values.counts[spellings.is_number].sum()),
            only_with_point=spellings.count_only_with("point"),
            only_with_comma=spellings.count_only_with("comma"),
            ambiguous=spellings.ambiguous(".,"),
            ambiguous_comma=spellings.ambiguous(","),
            units=spellings.units(spellings.is_number),
        )

    def joined(self, later: "Marks") -> "Marks":
        return Marks(
            rows=self.rows + later.rows,
            rows_of_numbers=self.rows_of_numbers + later.rows_of_numbers,
            only_with_point=self.only_with_point + later.only_with_point,
            only_with_comma=self.only_with_comma + later.only_with_comma,
            ambiguous=self.ambiguous or later.ambiguous,
            ambiguous_comma=self.ambiguous_comma or later.ambiguous_comma,
            units=list(dict.fromkeys(self.units + later.units)),
        )

    @property
    def are_mostly_numbers(self) -> bool:
        return 2 * self.rows_of_numbers > self.rows

    @property
    def evident(self) -> str | None:
        return evident_mark(self.only_with_point, self.only_with_comma)
