"""Ways to leave out pairs that cannot be neighbours. SQL works out the distances of the rest."""
