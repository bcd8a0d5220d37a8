"""Puts findings into words and tables."""

import shlex
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from knndb.common.display import cell, count
from knndb.examples.training import Training
from knndb.options.declaration import as_flag
from knndb.options.settings import Settings


def as_options(settings: Mapping[str, Any]) -> str:
    """The settings that are not defaults, as they would be typed."""
    words = []
    for option, value in Settings(**settings).chosen().items():
        words += _as_typed(option, value)
    return " ".join(words)


def _as_typed(option: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [as_flag(option if value else f"no_{option}")]
    if isinstance(value, Mapping):
        return [f"{as_flag(option)} {shlex.quote(f'{name}={cell(each)}')}" for name, each in value.items()]
    if isinstance(value, tuple):
        return [f"{as_flag(option)} ({count(len(value), 'row')})"]
    return [as_flag(option), shlex.quote(cell(value))]


def classes_by_size(training: Training) -> pa.Table:
    """Each label and how many examples have it, largest class first."""
    largest_first = training.classes.sort_by([("size", "descending"), ("label", "ascending")])
    return largest_first.select(["label", "size"]).rename_columns(["label", "examples"])
