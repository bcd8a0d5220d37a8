"""From a dataset and settings to predictions."""
