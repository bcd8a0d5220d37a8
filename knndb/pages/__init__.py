"""HTML from the templates in this folder. Whatever goes into one is escaped."""

import functools
from typing import Any

import jinja2

from knndb.common.display import cell, count, percent, short


def render(name: str, /, **context: Any) -> str:
    return _environment().get_template(f"{name}.html").render(context)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("knndb.pages", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(cell=cell, counted=count, percent=percent, short=short, figure=figure)
    return environment


def figure(value: Any) -> str:
    """As `cell`, with no more digits than a reader takes in."""
    if not isinstance(value, float):
        return cell(value)
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else cell(float(f"{value:.4g}"))
