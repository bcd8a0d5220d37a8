-- A page of runs, newest first, with how many of their queries call for a look.
WITH listed AS (
    SELECT runs.*, stored.run AS made
    FROM runs JOIN _knndb.runs stored ON stored.name = runs.run
    ORDER BY made DESC LIMIT $most OFFSET $skipped
)
SELECT listed.*, coalesce(referred, 0) AS referred, coalesce(outliers, 0) AS outliers
FROM listed
LEFT JOIN (
    SELECT run AS made, count(*) FILTER (referred) AS referred, count(*) FILTER (outlier) AS outliers
    FROM _knndb.predictions WHERE run IN (SELECT made FROM listed) GROUP BY run
) USING (made)
ORDER BY made DESC
