-- Puts the rows of `given` (query, label, target, appended) in place of any outcomes that those queries of a run have.
DELETE FROM _knndb.outcomes WHERE run = {{ run }} AND query IN (SELECT query FROM given);
INSERT INTO _knndb.outcomes BY NAME SELECT {{ run }} AS run, * FROM given;
