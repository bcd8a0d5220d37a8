"""The Python API. The command line is a thin skin on it."""
