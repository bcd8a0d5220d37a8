"""Making and changing datasets."""
