-- The runs, oldest first.
SELECT run, dataset, version, task, queries, created_at
FROM main.runs JOIN (SELECT name AS run, run AS made FROM _knndb.runs) USING (run)
ORDER BY made
