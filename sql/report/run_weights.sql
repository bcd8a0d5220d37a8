-- The weights that a run used.
SELECT a.name AS attribute, fsum(weight) AS weight
FROM _knndb.runs r
JOIN _knndb.measures USING (run)
JOIN _knndb.measure_attributes USING (measure)
JOIN _knndb.attributes a USING (attribute)
WHERE run = $key AND a.dataset = r.dataset AND a.version = r.version
GROUP BY position, a.name
ORDER BY position
