-- A run's queries, in their order.
SELECT name, actual, target, texts, numbers FROM _knndb.queries WHERE run = {{ run }} ORDER BY query
