"""Sources whose values have types: frames, Parquet, other databases and Python's own values."""
