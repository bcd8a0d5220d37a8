-- The class with the highest score. A tie goes to the class with the nearest member, then to the larger
-- class, then to the first by name. A query without neighbours gets the largest class.
-- In: `asked` (query, is_blank, own_label), `ballots`, `scores`, `classes`. Out: a row for each query.
{# An example that is left out to be predicted does not count towards its own class. #}
{% set size = "(size - CAST(label IS NOT DISTINCT FROM own_label AS INTEGER))" %}
WITH winners AS (
    SELECT query, arg_min({'label': label, 'share': share}, (first_rank, -{{ size }}, label)) AS winner
    FROM scores JOIN classes USING (label) JOIN asked USING (query)
    WHERE is_best
    GROUP BY query
),
found AS (
    SELECT query, count(*) AS neighbours, min(distance) AS nearest FROM ballots GROUP BY query
),
defaults AS (
    SELECT query, arg_min(label, (-{{ size }}, label)) AS label
    FROM asked ANTI JOIN found USING (query)
    CROSS JOIN (FROM classes ORDER BY size DESC, label LIMIT 2)
    WHERE NOT is_blank
    GROUP BY query
)
SELECT query, coalesce(winner.label, defaults.label) AS label, winner.share AS confidence,
    CAST(coalesce(neighbours, 0) AS INTEGER) AS neighbours, nearest, neighbours IS NULL AS outlier
FROM asked LEFT JOIN found USING (query) LEFT JOIN winners USING (query) LEFT JOIN defaults USING (query)
ORDER BY query
