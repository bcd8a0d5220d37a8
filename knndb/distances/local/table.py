"""The user's own distances between words."""

from knndb.distances.local.base import WORD_TYPES
from knndb.distances.local.categorical import Categorical


class Table(Categorical):
    kind = "table"
    types = WORD_TYPES
    needs_table = True
