"""Which columns of a new dataset make one attribute together: a location's two, or the many of a vector."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from knndb.columns.schema import Attribute
from knndb.common.errors import UsageError
from knndb.common.text import Names, fold
from knndb.options.sources import LoadOptions
from knndb.readers.sheet import Sheet, part_names


@dataclass(frozen=True)
class Compound:
    name: str
    type: str
    columns: list[int]  # the positions of its parts in the source


def compounds_in(sheet: Sheet, options: LoadOptions, names: Names) -> list[Compound]:
    """A list is no vector if it has one number, or if the user says something about one of its positions."""
    found = [_location(name, options, names) for name in options.location]
    named = set(map(fold, options.columns_named))
    for name, length in sheet.vectors.items():
        parts = part_names(name, length)
        if length > 1 and named.isdisjoint(map(fold, parts)):
            found.append(Compound(name, "vector", [names[part] for part in parts]))
    if len({fold(each.name) for each in found}) < len(found):
        raise UsageError("Each --location needs a name of its own.")
    return found


def _location(name: str, options: LoadOptions, names: Names) -> Compound:
    if names.get(name) is not None:
        raise UsageError(f"--location needs a name that no column has, not {name!r}.")
    return Compound(name, "location", [names[column] for column in options.degrees(name)])


def check_parts(compounds: list[Compound], sheet: Sheet, other_uses: Mapping[int, str]) -> None:
    """`other_uses` has, by position, the option that gives a column a role or a meaning that a part cannot have."""
    taken = dict(other_uses)
    for compound in compounds:
        for position in compound.columns:
            if position in taken:
                raise UsageError(f"Column {sheet.names[position]!r} is given both --location and --{taken[position]}.")
            taken[position] = "location"


def gathered(attributes: Mapping[int, Attribute], compounds: list[Compound], kept: Names) -> list[Attribute]:
    """`attributes` go by their columns' positions. A compound takes the place of its first, and its parts follow."""
    groups = {position: [attribute] for position, attribute in attributes.items()}
    for compound in compounds:
        parts = [groups.pop(position)[0] for position in compound.columns]
        compared = kept.get(compound.name) is None and all(part.compared for part in parts)
        whole = Attribute(compound.name, compound.type, compared, parts=len(parts))
        groups[min(compound.columns)] = [
            whole,
            *(replace(each, compared=compared, part_of=whole.name) for each in parts),
        ]
    return [attribute for position in sorted(groups) for attribute in groups[position]]
