SELECT name FROM _knndb.queries WHERE run = $run ORDER BY query LIMIT 5000
