-- A run's neighbours in the order of its queries.
SELECT n.query, rank, example, label, distance
FROM main.neighbours n
JOIN _knndb.queries q ON q.name = n.query AND q.run = $key
WHERE n.run = $run
ORDER BY q.query, rank, TRY_CAST(example AS DOUBLE), example
