-- The weight and scale that a run used for each attribute, by the attribute's position.
SELECT a.position, used.weight, used.scale, used.gap, used.low, used.high
FROM _knndb.runs r
JOIN _knndb.measures m USING (run)
JOIN _knndb.measure_attributes used USING (measure)
JOIN _knndb.attributes a ON a.dataset = r.dataset AND a.version = r.version AND a.attribute = used.attribute
WHERE run = {{ run }}
