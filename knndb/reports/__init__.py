"""Puts findings into words and tables."""

import shlex
from collections.abc import Mapping
from typing import Any

from knndb.common.display import cell
from knndb.options.settings import Settings


def as_options(settings: Mapping[str, Any]) -> str:
    """The settings that are not defaults, as they would be typed."""
    words = []
    for option, value in Settings(**settings).chosen().items():
        flag = f"-{option}" if len(option) == 1 else f"--{option}"
        words.append(flag if value is True else f"{flag} {shlex.quote(cell(value))}")
    return " ".join(words)
