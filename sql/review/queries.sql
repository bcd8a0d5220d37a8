-- A page of a run's queries: the referred ones, then the outliers, then the rest, each in their own order.
SELECT q.name AS query, prediction, estimate, probability, confidence, low, high, referred, reason, p.actual
FROM _knndb.runs r
JOIN _knndb.queries q USING (run)
LEFT JOIN (FROM predictions WHERE run = $run) p ON p.query = q.name
WHERE r.name = $run
    AND contains(lower(concat_ws(' ', q.name, prediction)), lower($find))
    AND CASE $show
        WHEN 'referred' THEN referred
        WHEN 'outliers' THEN outlier
        WHEN 'open' THEN p.actual IS NULL
        WHEN 'wrong' THEN estimate IS NULL AND p.actual <> prediction
        ELSE true END
ORDER BY referred IS TRUE DESC, outlier IS TRUE DESC, q.query
LIMIT $most OFFSET $skipped
