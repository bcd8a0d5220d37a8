-- The neighbours' mean or median label, under their votes.
-- In: `asked` (query), `ballots`. Out: a row for each query.
WITH estimates AS (
    SELECT query, count(*) AS neighbours, min(distance) AS nearest,
    {% if settings.aggregate == "median" %}
        -- Where the votes divide evenly between two labels, the median lies halfway.
        (min(target) FILTER (share_so_far >= 0.5 - {{ tolerance }})
            + min(target) FILTER (share_so_far > 0.5 + {{ tolerance }})) / 2 AS estimate
    FROM (
        SELECT *, sum(vote) OVER (PARTITION BY query ORDER BY target)
            / sum(vote) OVER (PARTITION BY query) AS share_so_far
        FROM ballots
    )
    {% else %}
        fsum(vote * target) / fsum(vote) AS estimate
    FROM ballots
    {% endif %}
    GROUP BY query
)
SELECT query, estimate, CAST(coalesce(neighbours, 0) AS INTEGER) AS neighbours, nearest, neighbours IS NULL AS outlier
FROM asked LEFT JOIN estimates USING (query)
