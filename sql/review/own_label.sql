-- A query, if it came with a label of its own.
SELECT query FROM predictions WHERE run = $run AND query = $query AND actual IS NOT NULL AND outcome_at IS NULL
