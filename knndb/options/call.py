"""Gives a method the signature that a class declares, for Python and for type checkers alike."""

import functools
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any, Concatenate, ParamSpec, TypeVar, cast, dataclass_transform

from knndb.common.errors import UsageError, suggestion
from knndb.options.declaration import Declared, checked, declared, once_per_class
from knndb.options.settings import Settings
from knndb.options.sources import ReadOptions

P = ParamSpec("P")
Owner = TypeVar("Owner")
Arguments = TypeVar("Arguments")
Result = TypeVar("Result")


@dataclass_transform(frozen_default=True)
class Call:
    """The arguments of one call. A subclass declares the positional ones, and inherits groups of options.

    Only what was given is set on the instance; any other name finds its default on the class.
    """

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        fields = declared(self.__class__)
        used = {name: value for name, value in keywords.items() if name in fields}
        for name in keywords:
            if name not in fields:
                self._refuse(name, keywords[name])
        for name, value in signature_of(self.__class__).bind(*arguments, **used).arguments.items():
            if value is not None or fields[name].option is None:
                vars(self)[name] = checked(fields[name], value)

    def _refuse(self, name: str, value: Any) -> None:
        is_another_commands = name in declared(Settings) or name in declared(ReadOptions)
        if not is_another_commands:
            raise UsageError(f"There is no option {name!r}.{suggestion(name, sorted(declared(self.__class__)))}")
        if value is not None:
            raise UsageError(f"This command does not use the option {name!r}. Leave it out.")

    def given(self, group: type) -> dict[str, Any]:
        """The options of a group, or of several as `Settings` has them, that were given outright."""
        return {name: value for name, value in vars(self).items() if name in declared(group)}


@once_per_class
def signature_of(cls: type) -> Signature:
    """As for a dataclass, a base class's arguments come before a subclass's."""
    fields = declared(cls).values()
    arguments = [field for field in fields if field.option is None]
    arguments.sort(key=lambda field: len(field.group.__mro__))
    positional = [_parameter(field, Parameter.POSITIONAL_OR_KEYWORD) for field in arguments]
    keywords = [_parameter(field, Parameter.KEYWORD_ONLY) for field in fields if field.option is not None]
    return Signature(positional + keywords)


def _parameter(field: Declared, kind: Any) -> Parameter:
    return Parameter(field.name, kind, default=field.default, annotation=field.type)


def takes(
    call: Callable[P, Arguments],
) -> Callable[[Callable[[Owner, Arguments], Result]], Callable[Concatenate[Owner, P], Result]]:
    """Turn `method(self, call)` into a method that takes the fields of `call` as its own parameters."""

    def decorate(method: Callable[[Owner, Arguments], Result]) -> Callable[Concatenate[Owner, P], Result]:
        @functools.wraps(method)
        def with_parameters(self: Owner, /, *arguments: P.args, **keywords: P.kwargs) -> Result:
            return method(self, call(*arguments, **keywords))

        _sign(with_parameters, signature_of(cast(type, call)).parameters)
        return with_parameters

    return decorate


def _sign(method: Any, parameters: Mapping[str, Parameter]) -> None:
    """`inspect.signature` and `help` read the signature, and `typing.get_type_hints` the annotations."""
    result = method.__annotations__["return"]
    own = Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)
    method.__signature__ = Signature([own, *parameters.values()], return_annotation=result)
    method.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    method.__annotations__["return"] = result
