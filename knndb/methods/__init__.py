"""What knndb does with a search: load, predict, validate, learn, condense and explain."""
