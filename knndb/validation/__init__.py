"""How good predictions are, and which settings give the best."""
