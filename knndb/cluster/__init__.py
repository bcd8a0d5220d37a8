"""Datasets whose examples and index stay on a Spark cluster, as Parquet."""
