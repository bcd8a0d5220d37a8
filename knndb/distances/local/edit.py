"""The share of letters that must change to turn one word into the other."""

from knndb.distances.local.base import WORD_TYPES
from knndb.distances.local.categorical import Categorical


class Edit(Categorical):
    kind = "edit"
    types = WORD_TYPES
    needs_words = True
