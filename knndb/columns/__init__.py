"""What the columns of a sheet mean: their types, their missing values and their numbers."""
