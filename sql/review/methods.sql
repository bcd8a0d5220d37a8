-- The ways to answer a new case: each saved model, and then the default search.
SELECT task, model FROM models WHERE dataset = $dataset
UNION ALL
SELECT 'classify', NULL
UNION ALL
SELECT 'regress', NULL
WHERE NOT EXISTS (FROM examples WHERE dataset = $dataset AND label IS NOT NULL AND label_number IS NULL)
    -- The view `examples` leaves out a dataset that is on a cluster.
    AND NOT EXISTS (
        FROM _knndb.datasets JOIN _knndb.class_counts USING (dataset, version) WHERE name = $dataset AND NOT is_number
    )
ORDER BY model NULLS LAST, task DESC
