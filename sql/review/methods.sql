-- The ways to answer a new case: each saved model, and then the default search.
SELECT task, model FROM models WHERE dataset = $dataset
UNION ALL
SELECT 'classify', NULL
UNION ALL
SELECT 'regress', NULL FROM examples WHERE dataset = $dataset HAVING count(label) = count(label_number)
ORDER BY model NULLS LAST, task DESC
