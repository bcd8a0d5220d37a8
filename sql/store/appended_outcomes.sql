-- Records that the queries in `given` (query, label, target) have become examples. One that came with its own
-- label has no outcome yet.
INSERT INTO _knndb.outcomes
SELECT {{ run }}, query, label, target, true, CAST(now() AT TIME ZONE 'UTC' AS TIMESTAMP(0))
FROM given
WHERE query NOT IN (SELECT query FROM _knndb.outcomes WHERE run = {{ run }});

UPDATE _knndb.outcomes SET appended = true WHERE run = {{ run }} AND query IN (SELECT query FROM given);
