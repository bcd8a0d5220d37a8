"""Finds and renders the SQL files. Only --where and a plain SELECT's literals bring users' text into them."""

import contextlib
import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
import jinja2.bccache

from knndb.common.limits import EARTH_RADIUS, MISSING_NUMBER
from knndb.common.text import FULL_WIDTH, USUAL_WIDTH, irregular_cases
from knndb.options.local_distances import SCORE, WITH_LISTS
from knndb.options.metrics import METRICS
from knndb.options.settings import DEFAULT_K, EXTRA_TIES, TOLERANCE


def resource_folder(name: str) -> Path:
    """`sql` or `migrations`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def render(name: str, dialect: str = "duckdb", **context: Any) -> str:
    return _environment(dialect).get_template(f"{name}.sql").render(context)


def macro(file: str, name: str, dialect: str = "duckdb") -> Callable[..., str]:
    """A macro of a SQL file, to call from Python."""
    found: Callable[..., str] = getattr(_module(file, dialect), name)
    return found


def distance_files() -> list[Path]:
    """One for each kind of local distance."""
    return sorted((resource_folder("sql") / "distances").glob("*.sql"))


def literal(value: float | str) -> str:
    """Write a float so that both engines read it as the same DOUBLE, not as a DECIMAL. SQL stays as it is."""
    if not isinstance(value, float):
        return str(value)
    if math.isinf(value):
        return "CAST('Infinity' AS DOUBLE)"
    digits = repr(float(value))
    digits = digits if "e" in digits else f"{digits}e0"
    return f"({digits})" if digits.startswith("-") else digits


def text_literal(text: str, for_spark: bool = False) -> str:
    """For the places that take no parameters: a user's own --where, a plain SELECT, ATTACH, and a macro's body."""
    escaped = text.replace("\\", "\\\\").replace("'", "\\'") if for_spark else text.replace("'", "''")
    return f"'{escaped}'"


def _formulas_over_rows() -> list[tuple[str, str]]:
    """Each kind of local distance with its formula, in the names that sql/rows.sql gives a pair's values."""
    coordinate, added_up = macro("rows", "coordinate"), macro("rows", "sum_over_coordinates")
    query, example = (
        {
            "number": f"{side}_number",
            "coordinate": coordinate(side),
            "word": f"{side}_spelling",
            "bag": f"{side}_lists.bag",
            "numbers": macro("items", "without_nulls")(f"{side}_lists.numbers"),
        }
        for side in ("query", "example")
    )
    given = {"scale": "scale", "listed": "listed_distance", "abs": "abs", "sum_over_coordinates": added_up}
    kinds = [path.stem for path in distance_files()]
    return [(kind, macro(f"distances/{kind}", "distance")(query, example, given)) for kind in kinds]


@functools.cache
def _module(file: str, dialect: str) -> jinja2.environment.TemplateModule:
    return _environment(dialect).get_template(f"{file}.sql").module


@functools.cache
def _environment(dialect: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource_folder("sql")),
        undefined=jinja2.StrictUndefined,
        finalize=literal,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_compiled_templates(),
    )
    environment.globals.update(
        dialect=dialect,
        tolerance=TOLERANCE,
        extra_ties=EXTRA_TIES,
        score_name=SCORE,
        kinds_with_lists=WITH_LISTS,
        missing_number=MISSING_NUMBER,
        earth_radius=EARTH_RADIUS,
        default_k=DEFAULT_K,
        metrics_with_p=[name for name, metric in METRICS.items() if metric.power is None],
        full_width=text_literal(FULL_WIDTH),
        usual_width=text_literal(USUAL_WIDTH),
        irregular_cases=irregular_cases,
        formulas_over_rows=_formulas_over_rows,
    )
    return environment


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Saves each command a twentieth of a second. Jinja keeps it in a folder private to the user."""

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with contextlib.suppress(OSError):
            super().dump_bytecode(bucket)


def _compiled_templates() -> jinja2.BytecodeCache | None:
    try:
        return _CompiledTemplates(pattern="knndb-%s.cache")
    except (OSError, RuntimeError):  # there is no safe folder for it
        return None
