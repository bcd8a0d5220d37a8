-- Examples whose neighbours are unusually far away: beyond Tukey's outer fence for the mean distance.
-- In: `audited` (query, example, label), and the `ballots` of a leave-one-out search.
WITH spacing AS (
    SELECT query, min(distance) AS nearest, fsum(distance) / count(*) AS mean_distance FROM ballots GROUP BY query
),
quartiles AS (
    SELECT quantile_cont(mean_distance, 0.25) AS low, quantile_cont(mean_distance, 0.75) AS high FROM spacing
)
SELECT example, label, nearest, mean_distance
FROM audited
LEFT JOIN spacing USING (query)
CROSS JOIN quartiles
WHERE mean_distance IS NULL OR mean_distance > (high + 3 * (high - low)) * {{ 1 + tolerance }}
ORDER BY mean_distance DESC NULLS FIRST, example
