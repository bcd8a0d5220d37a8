"""The names of the local distances. The command line reads them, so this file imports none until it is wanted.

The kind `edit` is the class `Edit` in local/edit.py, with its SQL in sql/distances/edit.sql. Runs store the kind.
"""

import functools
import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from knndb.distances.local.base import LocalDistance

# These follow from an attribute's type and the search's settings.
IMPLIED = ("difference", "rank", "vdm", "hvdm")
# A user can name these for an attribute.
NAMED = ("overlap", "edit", "table")

KINDS = (*IMPLIED, *NAMED)
CHOICES = ("default", *NAMED)


@functools.cache
def class_of(kind: str) -> "type[LocalDistance]":
    module = importlib.import_module(f"knndb.distances.local.{kind}")
    found: type[LocalDistance] = getattr(module, kind.capitalize())
    return found
