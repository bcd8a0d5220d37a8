-- Gives each neighbour its vote.
-- In: `neighbours` (query, rank, example, label, target, distance), `classes` (label, size). Out: the same, and `vote`.
{% macro by_closeness(exponent) -%}
    CASE WHEN nearest = 0 THEN CAST(distance = 0 AS DOUBLE)
        -- Where 1 / d^exponent is beyond a DOUBLE, votes are taken relative to the nearest; shares stay the same.
        WHEN abs(ln(nearest)) * {{ exponent }} > 600 THEN pow(nearest / distance, {{ exponent }})
        ELSE 1 / pow(distance, {{ exponent }}) END
{%- endmacro %}
{% set votes = {
    "majority": "1e0",
    "dudani": "CASE WHEN last_rank = 1 THEN 1e0 WHEN rank = last_rank THEN 0e0
        ELSE (farthest - distance) / (farthest - nearest) END",
    "inverse": by_closeness(1.0),
    "fuzzy": by_closeness(2 / (settings.fuzzifier - 1)),
} %}
SELECT neighbours.*, ({{ votes[settings.vote] }}){{ " / size" if settings.balance }} AS vote
FROM neighbours
{% if settings.vote != "majority" %}
JOIN (
    SELECT query, min(distance) AS nearest, max(distance) AS farthest, max(rank) AS last_rank
    FROM neighbours
    GROUP BY query
) USING (query)
{% endif %}
{% if settings.balance %}
JOIN classes USING (label)
{% endif %}
