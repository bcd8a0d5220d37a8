"""Brings in a source of any size: all of it settles what its columns mean, and then its rows come in batches."""
