"""Finds a local distance by its name in options/local_distances.py."""

import functools
import importlib

from knndb.distances.local.base import LocalDistance


@functools.cache
def class_of(kind: str) -> type[LocalDistance]:
    module = importlib.import_module(f"knndb.distances.local.{kind}")
    found: type[LocalDistance] = getattr(module, kind.capitalize())
    return found
