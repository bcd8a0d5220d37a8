-- The words of one version of a dataset.
SELECT attribute, spelling, folded
FROM _knndb.words
WHERE attribute IN (
    SELECT attribute FROM _knndb.attributes WHERE dataset = {{ dataset }} AND version = {{ version }}
)
ORDER BY attribute, code
