-- The vocabularies of one measure.
SELECT attribute, role, item, outputs
FROM _knndb.measure_vocabularies JOIN _knndb.vocabularies USING (vocabulary)
WHERE measure = {{ measure }}
