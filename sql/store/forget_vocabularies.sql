-- Deletes the vocabularies that no measure has any more.
DELETE FROM _knndb.vocabularies WHERE vocabulary NOT IN (SELECT vocabulary FROM _knndb.measure_vocabularies)
