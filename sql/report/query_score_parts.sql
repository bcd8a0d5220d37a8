-- What the differences between one query's score and its neighbours' are made of.
SELECT * EXCLUDE (run, query) FROM main.score_parts WHERE run = $run AND query = $query
