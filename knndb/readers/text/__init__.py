"""Sources that are text: delimited tables, JSON and ARFF."""
