"""The version of knndb, which each run records."""

VERSION = "0.2.0.dev0"
