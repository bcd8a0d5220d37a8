"""Finds and renders the SQL files. Templates take enums and numbers, never users' text."""

import contextlib
import functools
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import jinja2.bccache

from knndb.common.text import FULL_WIDTH, USUAL_WIDTH, irregular_cases
from knndb.options.settings import DEFAULT_K, EXTRA_TIES, TOLERANCE


def resource_folder(name: str) -> Path:
    """`sql` or `migrations`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def render(name: str, dialect: str = "duckdb", **context: Any) -> str:
    return _environment(dialect).get_template(f"{name}.sql").render(context)


def text_literal(text: str, for_spark: bool = False) -> str:
    """For the places that take no parameters: a user's own --where condition, ATTACH, and a macro's body."""
    return "'" + (text.replace("\\", "\\\\").replace("'", "\\'") if for_spark else text.replace("'", "''")) + "'"


@functools.cache
def _environment(dialect: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource_folder("sql")),
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        finalize=_literal,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_compiled_templates(),
    )
    environment.filters["added"] = _added
    environment.globals.update(
        dialect=dialect, literal=_literal, tolerance=TOLERANCE, extra_ties=EXTRA_TIES, default_k=DEFAULT_K
    )
    environment.globals.update(full_width=text_literal(FULL_WIDTH), usual_width=text_literal(USUAL_WIDTH))
    environment.globals.update(irregular_cases=irregular_cases)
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


def _literal(value: Any) -> Any:
    """Write a float so that both engines read it as the same DOUBLE, not as a DECIMAL."""
    if not isinstance(value, float):
        return value
    if math.isinf(value):
        return "CAST('Infinity' AS DOUBLE)"
    digits = repr(float(value))
    digits = digits if "e" in digits else f"{digits}e0"
    return f"({digits})" if digits.startswith("-") else digits


def _added(terms: Iterable[Any]) -> str:
    """Add terms as a balanced tree, which stays within the engines' limits on nesting."""
    parts = [str(_literal(term)).strip() for term in terms]
    if len(parts) <= 8:
        return f"({' + '.join(parts) or '0e0'})"
    half = len(parts) // 2
    return f"({_added(parts[:half])} + {_added(parts[half:])})"
