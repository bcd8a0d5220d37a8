-- The predictions of a run that have a true label, each with its query's number.
SELECT q.query, p.prediction AS label, p.* EXCLUDE (run, query, prediction)
FROM main.predictions p
JOIN _knndb.queries q ON q.name = p.query AND q.run = $key
WHERE p.run = $run AND p.actual IS NOT NULL
ORDER BY q.query
