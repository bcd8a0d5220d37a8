-- The class with the highest score. A tie goes to the class with the nearest member, then to the larger
-- class, then to the first by name. A query without neighbours gets the largest class.
-- In: `asked` (query, is_blank, own_label), `ballots`, `scores`, `classes`. Out: a row for each query.
{# An example that is left out to be predicted does not count towards its own class. #}
{% set size = "(size - CAST(label = own_label AS INTEGER))" if leaves_out else "size" %}
WITH winners AS (
    SELECT query, arg_min({'label': label, 'share': share}, (first_rank, -{{ size }}, label)) AS winner
    FROM scores JOIN classes USING (label) {{ "JOIN asked USING (query)" if leaves_out }}

    WHERE is_best
    GROUP BY query
)
SELECT query, winner.label, winner.share AS confidence, neighbours, nearest, false AS outlier
FROM winners
JOIN (SELECT query, CAST(count(*) AS INTEGER) AS neighbours, min(distance) AS nearest
    FROM ballots GROUP BY query) USING (query)
{% if has_outliers %}
UNION ALL
SELECT query, arg_min(label, (-{{ size }}, label)) FILTER (NOT is_blank), NULL, 0, NULL, true
FROM asked ANTI JOIN ballots USING (query)
CROSS JOIN (FROM classes ORDER BY size DESC, label LIMIT 2)
GROUP BY query
{% endif %}
