"""The names of the local distances. Runs store them.

The kind `edit` is the class `Edit` in distances/local/edit.py, with its SQL in sql/distances/edit.sql.
"""

# These follow from an attribute's type and the search's settings.
IMPLIED = ("difference", "rank", "vdm", "hvdm", "text", "tags", "location", "vector")
# A user can name these for an attribute.
NAMED = ("overlap", "edit", "table", "cyclic")
# Only --metric learned has these.
LEARNED = ("curve",)

# Of the implied ones, these read more than one number of a value. Each is named for the type that it compares.
WITH_LISTS = ("text", "tags", "location", "vector")

KINDS = (*IMPLIED, *NAMED, *LEARNED)
CHOICES = ("default", *NAMED)

# What the views call the term of a learned distance that is no attribute's.
SCORE = "(score)"
