"""Exact neighbour search, and the votes that follow it."""
