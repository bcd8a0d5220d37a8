-- Moves each neighbour's label by what the query's values are worth, less what its own are.
{# In: `neighbours`, `query_effects` (query, effect), `example_effects` (example, effect). Out: the neighbours, with `adjusted`. #}
SELECT neighbours.*,
    {% if adjustment.in_percent %}
    target * exp(of_query.effect - of_example.effect) AS adjusted
    {% elif adjustment.stops_at_0 %}
    greatest(target + (of_query.effect - of_example.effect), least(target, 0)) AS adjusted
    {% else %}
    target + (of_query.effect - of_example.effect) AS adjusted
    {% endif %}
FROM neighbours
JOIN query_effects of_query USING (query)
JOIN example_effects of_example USING (example)
