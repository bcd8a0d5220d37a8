"""How far a query is from an example."""
