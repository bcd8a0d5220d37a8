"""Turns declared options into Click's. One that is not given is None, so that the API's default applies."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import click

from knndb.options.declaration import REQUIRED, Declared, Option, as_flag, declared


class Command(click.Command):
    """Has the options of the class that `takes` names in `knndb.options.commands`, and then any of its own.

    They are made on first use, so that starting up costs the same however many options there are.
    """

    def __init__(self, *arguments: Any, takes: str, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._takes = takes
        self._own_params = vars(self).pop("params")

    @functools.cached_property
    def params(self) -> list[click.Parameter]:  # type: ignore[override]
        from knndb.options import commands

        options = []
        for field in declared(getattr(commands, self._takes)).values():
            if field.option is not None and not field.option.python_only:
                options.append(_click_option(field, field.option))
        return [*options, *self._own_params]


def _click_option(field: Declared, option: Option) -> click.Option:
    flags = (option.flags or as_flag(field.name)).split()
    details: dict[str, Any] = {"help": option.help, "metavar": option.metavar}
    default = field.shown_default
    if default is not None:
        details["help"] += f"  [default: {default}]"
    if field.default is REQUIRED:
        details["required"] = True

    if option.choices:
        details["type"] = click.Choice(option.choices, case_sensitive=False)
    elif option.metavar == "PICTURE":
        details["type"] = click.Path(dir_okay=False)
    elif field.kind is bool:
        details.update(is_flag=True, default=None)
    elif field.kind in (int, float):
        details["type"] = field.kind
    elif option.metavar in _LISTS:
        details["callback"] = _parsing(_LISTS[option.metavar])
    elif field.kind is Mapping:
        parse = functools.partial(_dictionary, form=str(option.metavar))
        details.update(multiple=True, callback=_parsing(parse))
    elif field.kind is Sequence:
        details.update(multiple=True, callback=_parsing(list))
    return click.Option([*flags, field.name], **details)


def _parsing(parse: Callable[[Any], Any]) -> Callable[..., Any]:
    def callback(_context: click.Context, _option: click.Parameter, given: Any) -> Any:
        return None if given in (None, ()) else parse(given)

    return callback


def pairs(texts: Iterable[str], form: str, from_right: bool = False) -> dict[str, str]:
    """NAME=VALUE arguments as a dictionary."""
    found: dict[str, str] = {}
    for text in texts:
        name, equals, value = text.rpartition("=") if from_right else text.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"expected {form}, not {text!r}.")
        if name in found:
            raise click.BadParameter(f"{name!r} is given twice.")
        found[name] = value
    return found


def _bounds(text: str) -> tuple[float, ...]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise click.BadParameter(f"expected a range as LOW:HIGH, not {text!r}.") from None
    return low, high


def _dictionary(texts: Iterable[str], form: str) -> dict[str, Any]:
    if form.endswith("=LOW:HIGH"):
        return {name: _bounds(text) for name, text in pairs(texts, form, from_right=True).items()}
    if form.endswith(("=PERIOD", "=COST")):
        return {name: click.FLOAT(text) for name, text in pairs(texts, form, from_right=True).items()}
    return pairs(texts, form)


# A list that is typed as one word, by the form that the help shows for it.
_LISTS: dict[str, Callable[[str], Any]] = {
    "A,B,C": lambda text: text.split(","),
    "LOW:HIGH": lambda text: () if text == "auto" else _bounds(text),
}
