-- A floor under each query's mean distance to all the examples. In: `queries`, `boxes`. Out: query, mean.
SELECT q.query, sum(x.examples * {{ plan.floor }}) / {{ examples }} AS mean
FROM queries q CROSS JOIN (SELECT * FROM boxes WHERE level = {{ level }}) x
GROUP BY q.query
