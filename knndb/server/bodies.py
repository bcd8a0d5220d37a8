"""What a client may send, and what it gets back. The options are the API's, as they are declared there."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model, model_validator

from knndb.options import commands
from knndb.options.declaration import Declared, declared
from knndb.server import limits

# None of these is SQL, a path or an address, names a run, or says where a search runs.
_OPTIONS = (
    *("model", "version", "k", "radius", "ties", "metric", "p", "scale", "missing", "weights"),
    *("vote", "balance", "aggregate", "cost", "refer", "coverage", "calibrate", "shares", "save"),
)
_BOUNDS: dict[str, dict[str, Any]] = {"k": {"ge": 1, "le": limits.K}, "version": {"ge": 1, "lt": 2**31}}


def _whole_characters(text: str) -> str:
    """JSON can spell half of a character."""
    text.encode()
    return text


Text = Annotated[str, AfterValidator(_whole_characters)]
Value = Text | bool | int | float | list[Text | int | float | None] | None
Query = Annotated[dict[Text, Value], Field(min_length=1)]


class Asking(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    queries: list[Query] = Field(
        min_length=1, max_length=limits.QUERIES, description="Each one's values by attribute. One left out is missing."
    )

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"queries"}, exclude_none=True)

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        options = self.options
        if "radius" in options and "k" not in options:
            raise ValueError("a radius needs a k, to limit its neighbours")
        if len(self.queries) * options.get("k", 1) > limits.NEIGHBOURS:
            raise ValueError(f"the queries times k are over the limit of {limits.NEIGHBOURS:,}")
        return self


def _body_for(call: type) -> type[Asking]:
    fields: dict[str, Any] = {name: _field(each) for name, each in declared(call).items() if name in _OPTIONS}
    return create_model(call.__name__, __base__=Asking, **fields)


def _field(field: Declared) -> tuple[Any, Any]:
    assert field.option is not None
    plain: dict[Any, Any] = {str: Text, int: int, float: float, bool: bool}
    kind = Literal[field.option.choices] if field.option.choices else plain.get(field.kind, dict[Text, float])
    return kind | None, Field(None, description=field.option.help, **_BOUNDS.get(field.name, {}))


BY_TASK = {
    "classify": _body_for(commands.Classify),
    "regress": _body_for(commands.Regress),
    "neighbours": _body_for(commands.Neighbours),
}


class Result(BaseModel):
    """A row of what the command of the same name prints."""

    model_config = ConfigDict(extra="allow")

    query: str = Field(description="Its name in the run, which other requests may share.")


class Answers(BaseModel):
    run: str | None = Field(description="The run that holds them; null if they were not saved.")
    results: list[Result] = Field(description="In the order of the queries: a row each, or one for each neighbour.")


class Failure(BaseModel):
    detail: str
