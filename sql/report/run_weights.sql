-- The weights that a run used, in its first fold if it has several. The parts of a location or a vector all have that of the whole.
SELECT coalesce(part_of, name) AS attribute, max(weight) AS weight
FROM (
    SELECT a.position, a.name, a.part_of, fsum(weight) AS weight
    FROM _knndb.runs r
    JOIN _knndb.measures USING (run)
    JOIN _knndb.measure_attributes USING (measure)
    JOIN _knndb.attributes a USING (attribute)
    WHERE run = $key AND fold = 0 AND a.dataset = r.dataset AND a.version = r.version
    GROUP BY ALL
)
GROUP BY ALL
ORDER BY min(position)
