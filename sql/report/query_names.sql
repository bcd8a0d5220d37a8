-- Some ids of a run's queries, to suggest one from.
SELECT name FROM _knndb.queries WHERE run = $run ORDER BY query LIMIT 5000
