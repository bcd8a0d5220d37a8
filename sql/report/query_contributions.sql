-- What one query's distances are made of.
SELECT * EXCLUDE (run, query) FROM main.contributions WHERE run = $run AND query = $query
