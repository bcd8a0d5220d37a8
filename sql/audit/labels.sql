-- Examples whose neighbours outvote their label, most suspect first: by the winner's lead, then by
-- how near those neighbours are.
-- In: `audited` (query, example, label), and the `ballots`, `scores` and `predicted` of a leave-one-out search.
WITH spacing AS (
    SELECT query, fsum(distance) / count(*) AS mean_distance FROM ballots GROUP BY query
)
SELECT audited.example, audited.label, predicted.label AS suggested, confidence,
    coalesce(scores.share, 0) AS support, neighbours, nearest
FROM audited
JOIN predicted USING (query)
JOIN spacing USING (query)
LEFT JOIN scores ON scores.query = audited.query AND scores.label = audited.label
WHERE predicted.label <> audited.label
ORDER BY round(confidence - support, 9) DESC, round(mean_distance, 12), audited.example
