-- What is known of the true label of each of a run's queries, in their order.
SELECT name, actual AS own_label, o.label AS outcome, coalesce(o.target, q.target) AS target,
    coalesce(appended, false) AS appended
FROM _knndb.queries q LEFT JOIN _knndb.outcomes o USING (run, query)
WHERE run = $key
ORDER BY query
