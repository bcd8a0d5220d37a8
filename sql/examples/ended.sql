-- The examples that a dataset no longer has, and the centroids of its runs.
-- Their values are still stored. Out: example.
WITH ended AS (
    SELECT example
    FROM _knndb.examples
    WHERE dataset = {{ dataset }} AND until IS NOT NULL
)
SELECT example FROM ended
EXCEPT
-- Relabelling ends one row of an example and adds another.
SELECT example
FROM _knndb.examples
WHERE dataset = {{ dataset }} AND until IS NULL AND example IN (SELECT example FROM ended)
