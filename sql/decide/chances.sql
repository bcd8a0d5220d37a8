-- Each class's probability, from its share of the vote, and the cost to expect from answering it.
{# In: `predictions` (query, label, neighbours), `scores`, `class_terms` (label, prior, factor, miss_cost), and any
   `surcharges` (actual, predicted, surcharge). Out: a row for each class and each query that has a prediction. #}
WITH odds AS (
    SELECT p.query, t.*, coalesce(s.score, 0) AS score, coalesce(s.share, 0) AS share,
        CASE WHEN p.neighbours = 0 THEN prior
            ELSE factor * pow(coalesce(s.share, 0) + {{ policy.calibration.smoothing }} * prior, {{ policy.calibration.power }})
        END AS odds
    FROM predictions p
    CROSS JOIN class_terms t
    LEFT JOIN scores s ON s.query = p.query AND s.label = t.label
    WHERE p.label IS NOT NULL
),
totals AS (
    SELECT query, fsum(odds) AS all_odds, fsum(odds * miss_cost) AS all_misses FROM odds GROUP BY query
)
{% if policy.costs.listed %}
, surcharged AS (
    SELECT query, predicted AS label, fsum(odds * surcharge) AS surcharges
    FROM odds JOIN surcharges ON actual = label
    GROUP BY query, predicted
)
{% endif %}
-- An answer misses every class but its own.
SELECT query, label, score, share, odds / all_odds AS probability,
    {% if policy.settings.coverage %}
    threshold, odds / all_odds >= threshold * {{ 1 - tolerance }} AS in_labels,
    {% endif %}
    (all_misses - odds * miss_cost{% if policy.costs.listed %} + coalesce(surcharges, 0){% endif %}) / all_odds AS expected_cost
FROM odds
JOIN totals USING (query)
{% if policy.costs.listed %}
LEFT JOIN surcharged USING (query, label)
{% endif %}
