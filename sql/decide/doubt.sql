-- The signs of how far off each estimate may be: how its neighbours' labels spread, how near the nearest is, and its size.
{# In: `ballots`, `predictions`. Out: query, estimate, spread, nearest, size. #}
{% set label = "adjusted" if is_adjusted else "target" %}
SELECT query, estimate, nearest, greatest(estimate, 0) AS size,
    sqrt(fsum(vote * ({{ label }} - estimate) * ({{ label }} - estimate)) / fsum(vote)) AS spread
FROM predictions LEFT JOIN ballots USING (query)
GROUP BY query, estimate, nearest
