{% if settings.weighs_costs %}
-- The class of least expected cost. A tie goes to the winner of the vote, and then to the first by name.
{% else %}
-- The winner of the vote, with its probability.
{% endif %}
{# In: `predictions`, `chances`. Out: the predictions, with what was decided. #}
WITH chosen AS (
    {% if settings.weighs_costs %}
    SELECT query, arg_min(c, (c.label <> p.label, c.label)) AS answer
    FROM chances c
    JOIN predictions p USING (query)
    JOIN (SELECT query, min(expected_cost) AS least_cost FROM chances GROUP BY query) USING (query)
    WHERE expected_cost <= least_cost + abs(least_cost) * {{ tolerance }}
    GROUP BY query
    {% else %}
    SELECT query, c AS answer FROM chances c SEMI JOIN predictions USING (query, label)
    {% endif %}
)
{% if settings.coverage %}
-- A class is in the set unless nearly all of its own held-out examples were more probably of it.
, sets AS (
    SELECT query, array_to_string(list_transform(list_sort(list((-probability, label))), lambda pair: pair[2]), '|') AS labels
    FROM chances
    WHERE in_labels
    GROUP BY query
)
{% endif %}
SELECT query, answer.label, CASE WHEN neighbours > 0 THEN answer.share END AS confidence, answer.probability,
    answer.expected_cost,
    {% if settings.refer is not none %}
    outlier OR answer.expected_cost > {{ settings.refer * (1 + tolerance) }} AS referred,
    {% endif %}
    {% if settings.coverage %}
    CASE WHEN answer IS NOT NULL THEN coalesce(labels, '') END AS labels,
    {% endif %}
    predictions.* EXCLUDE (query, label, confidence)
FROM predictions
LEFT JOIN chosen USING (query)
{% if settings.coverage %}
LEFT JOIN sets USING (query)
{% endif %}
