"""Sources whose values have types: Arrow tables, Parquet, other databases and Python's own values."""
