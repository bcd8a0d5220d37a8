-- The neighbours' {{ settings.aggregate }} label, under their votes.
{# In: `asked` (query), `ballots`. Out: a row for each query. #}
{% set label = "adjusted" if settings.adjust else "target" %}
{% if settings.aggregate == "median" %}
WITH running AS (
    SELECT *, sum(vote) OVER (PARTITION BY query ORDER BY {{ label }}) / sum(vote) OVER (PARTITION BY query) AS share_so_far
    FROM ballots
),
estimates AS (
    -- Where the votes divide evenly between two labels, the median lies halfway.
    SELECT query, count(*) AS neighbours, min(distance) AS nearest,
        (min({{ label }}) FILTER (share_so_far >= 0.5 - {{ tolerance }})
            + min({{ label }}) FILTER (share_so_far > 0.5 + {{ tolerance }})) / 2 AS estimate
    FROM running
    GROUP BY query
)
{% else %}
WITH estimates AS (
    SELECT query, count(*) AS neighbours, min(distance) AS nearest, fsum(vote * {{ label }}) / fsum(vote) AS estimate
    FROM ballots
    GROUP BY query
)
{% endif %}
SELECT query, estimate, CAST(coalesce(neighbours, 0) AS INTEGER) AS neighbours, nearest, neighbours IS NULL AS outlier
FROM asked LEFT JOIN estimates USING (query)
