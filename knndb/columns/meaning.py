"""An append may repeat the options of the first load, but cannot change them."""

from collections.abc import Iterator

from knndb.columns.missing import repeats_na
from knndb.columns.schema import Attribute, Schema
from knndb.common.errors import UsageError
from knndb.common.text import fold
from knndb.options.sources import LoadOptions

_BY_COLUMN = ("keep", "range", "ordinal", "cyclic", "numeric", "nominal", "text", "tags", "location")


def check_same_meaning(schema: Schema, given: LoadOptions) -> None:
    for option in _changed_options(schema, given):
        raise UsageError(
            f"--{option} differs from the dataset's, which --append keeps. To change it, load all with --replace."
        )


def _changed_options(schema: Schema, given: LoadOptions) -> Iterator[str]:
    conventions = schema.conventions
    stored = {fold(attribute.name): attribute for attribute in schema.attributes}
    if given.label is not None and fold(given.label) != fold(conventions.label or ""):
        yield "label"
    if given.id is not None and fold(given.id) != fold(conventions.id or ""):
        yield "id"
    if given.example_weight is not None and fold(given.example_weight) != fold(conventions.example_weight or ""):
        yield "example-weight"
    if given.case not in (None, conventions.case or "ignore"):
        yield "case"
    if not repeats_na(conventions, given):
        yield "na"
    if any(fold(name) in stored for name in given.ignore):
        yield "ignore"
    for option in _BY_COLUMN:
        for name in getattr(given, option):
            attribute = stored.get(fold(name))
            if attribute is None or not _is_as_given(schema, attribute, option, name, given):
                yield option


def _is_as_given(schema: Schema, attribute: Attribute, option: str, name: str, given: LoadOptions) -> bool:
    if option == "keep":
        return not attribute.compared
    if option == "range":
        return attribute.range == tuple(given.range[name])
    if option == "ordinal":
        return bool(attribute.words.spellings.to_pylist() == given.levels(name))
    if option == "location":
        parts = [schema.attributes[slot].name for slot in schema.parts(schema.slots[name])]
        return list(map(fold, parts)) == list(map(fold, given.degrees(name)))
    if option == "cyclic":
        return attribute.parameter == given.cyclic[name]
    return attribute.type == option
