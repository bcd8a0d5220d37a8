"""Puts findings into words and tables."""

import shlex
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from knndb.common.display import cell
from knndb.examples.training import Training
from knndb.options.declaration import as_flag
from knndb.options.settings import Settings


def as_options(settings: Mapping[str, Any]) -> str:
    """The settings that are not defaults, as they would be typed."""
    words = []
    for option, value in Settings(**settings).chosen().items():
        words.append(as_flag(option))
        if value is not True:
            words.append(shlex.quote(cell(value)))
    return " ".join(words)


def classes_by_size(training: Training) -> pa.Table:
    """Each label and how many examples have it, largest class first."""
    largest_first = training.classes.sort_by([("size", "descending"), ("label", "ascending")])
    return largest_first.select(["label", "size"]).rename_columns(["label", "examples"])
