-- A run's predictions in the order of its queries.
SELECT p.* EXCLUDE (run)
FROM main.predictions p
JOIN _knndb.queries q ON q.name = p.query AND q.run = $key
WHERE p.run = $run
ORDER BY q.query
