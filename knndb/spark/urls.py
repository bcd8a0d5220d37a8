"""Folders and files as Spark names them."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from knndb.common.errors import UsageError

_SCHEME = re.compile(r"[a-zA-Z][\w+.-]+:/")


def is_url(place: str) -> bool:
    return _SCHEME.match(place) is not None


def url_of(place: str) -> str:
    """A path without a scheme is on the driver's file system, whatever the cluster's default is."""
    if not is_url(place):
        return f"file://{Path(place).expanduser().resolve()}"
    if ":" in urlsplit(place).netloc.rpartition("@")[0]:
        raise UsageError("A URL with a password would be stored and shown. Put it in Spark's configuration.")
    return place.rstrip("/")


def without_wildcards(url: str) -> str:
    """Spark takes a path that it is to read for a pattern."""
    return re.sub(r"([\\{}\[\]*?])", r"\\\1", url)
