-- What a form asks of a new case, with the words to choose from. A location or a vector is one field.
SELECT a.name AS attribute, type, compared,
    (
        SELECT list(spelling ORDER BY code) FROM _knndb.words w
        WHERE w.attribute = a.attribute AND type IN ('nominal', 'ordinal') AND code < $most
    ) AS words
FROM _knndb.datasets d JOIN _knndb.attributes a USING (dataset, version)
WHERE d.name = $dataset AND part_of IS NULL
ORDER BY position
