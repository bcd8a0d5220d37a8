SELECT * EXCLUDE (run, query) FROM main.contributions WHERE run = $run AND query = $query
