-- One query's neighbours, nearest first.
SELECT rank, example, label, distance, vote, label_number, adjusted
FROM main.neighbours
WHERE run = $run AND query = $query
ORDER BY rank, TRY_CAST(example AS DOUBLE), example
