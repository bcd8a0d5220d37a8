-- Gives each neighbour its vote.
{# In: `neighbours` (query, rank, example, label, target, distance), `classes` (label, size). Out: the same, and `vote`. #}
{% import "vote/rules.sql" as rules %}
SELECT neighbours.*,
    {{ rules[settings.vote](settings) }}
    {% if settings.balance %}
    / size
    {% endif %}
    AS vote
FROM {{ voters | default("neighbours") }}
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
