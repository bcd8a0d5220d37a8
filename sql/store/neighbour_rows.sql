-- What `knndb neighbours` prints, and each example's key. In: `found`, the neighbours with the ids of queries and examples.
SELECT query_name AS query, rank, example_name AS example, label, distance, found.example AS key
FROM found
ORDER BY found.query, rank, TRY_CAST(example_name AS DOUBLE), example_name
