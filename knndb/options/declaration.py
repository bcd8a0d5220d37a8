"""How an option is declared. The command line, the API's signatures and the estimators all read this."""

import functools
import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Annotated, Any, NamedTuple, TypeVar, dataclass_transform, get_args, get_origin

from knndb.common import limits
from knndb.common.errors import UsageError, suggestion

T = TypeVar("T")

REQUIRED = inspect.Parameter.empty


class Option(NamedTuple):
    """What there is to say about an option beside its name, its type and its default."""

    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    least: int = 1  # of a whole number
    otherwise: str | None = None  # what a default of None comes to
    flags: str | None = None  # on the command line, if not --its-name
    python_only: bool = False


class Declared(NamedTuple):
    """One field of a class. It is a positional argument if it has no `option`."""

    name: str
    type: Any
    kind: Any  # the plain type: `int` for `int | None`, and `Sequence` for `Sequence[str]`
    default: Any
    option: Option | None
    group: Any

    @property
    def shown_default(self) -> str | None:
        """The default for a reader, unless it is only to do nothing."""
        if self.option is not None and self.option.otherwise is not None:
            return self.option.otherwise
        if self.default is REQUIRED or self.kind is bool or not self.default:
            return None
        return f"{self.default:g}" if self.kind is float else str(self.default)


@dataclass_transform(kw_only_default=True, frozen_default=True)
def group(cls: type[T]) -> type[T]:
    """A few options that go together. Groups are only inherited from, so they need no methods."""
    return dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)(cls)


def once_per_class(function: Callable[[type], T]) -> Callable[[type], T]:
    """`functools.cache`, but keeping the function's type."""
    return functools.cache(function)


@once_per_class
def declared(cls: type) -> Mapping[str, Declared]:
    """A class's own fields, and then those of each of its groups."""
    fields: dict[str, Declared] = {}
    for owner in cls.__mro__:
        for field in _own_fields(owner):
            fields.setdefault(field.name, field)
    for name in getattr(cls, "leaves_out", ()):
        del fields[name]
    return fields


@once_per_class
def _own_fields(owner: type) -> list[Declared]:
    annotations = inspect.get_annotations(owner)
    return [_field(owner, name, annotation) for name, annotation in annotations.items() if annotation is not KW_ONLY]


def _field(owner: type, name: str, annotation: Any) -> Declared:
    type_, option = annotation, None
    if get_origin(annotation) is Annotated:
        type_, option = get_args(annotation)
    first_type = get_args(type_)[0] if isinstance(type_, types.UnionType) else type_
    kind = get_origin(first_type) or first_type
    # A mapping is empty by default, which a signature cannot safely show.
    default = vars(owner).get(name, None if kind is Mapping else REQUIRED)
    return Declared(name, type_, kind, default, option, owner)


def as_flag(name: str) -> str:
    """An option's name as it is typed on the command line."""
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def check_fields(options: Any) -> None:
    """Hold each value of a frozen dataclass to its declaration, and turn NumPy's numbers into Python's."""
    for name, field in declared(options.__class__).items():
        object.__setattr__(options, name, checked(field, getattr(options, name)))


def checked(field: Declared, value: Any) -> Any:
    if value is None or field.option is None:
        return value
    if field.option.choices:
        check_choice(field.name, value, field.option.choices)
    elif field.kind is bool and value not in (True, False):
        raise UsageError(f"{field.name} must be True or False, not {value!r}.")
    elif field.kind is int:
        return whole_number(field.name, value, field.option.least)
    elif field.kind is float:
        return amount(field.name, value)
    return value


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{value!r} is no choice for --{option}.{suggestion(str(value), choices)}")


def whole_number(option: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"{option} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def amount(option: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= limits.LARGEST_NUMBER:
        raise UsageError(f"{option} must be a finite number of at least 0, not {value!r}.")
    return float(value)
