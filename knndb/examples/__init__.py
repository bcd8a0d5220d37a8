"""A dataset's examples: as attribute-value rows, in batches, and as what a search runs against."""
