-- A range around each estimate: as many times its doubt as held most of the held-out examples.
{# In: `predictions`, `doubts`. Out: the predictions, with low and high. #}
WITH margins AS (
    SELECT query,
        {{ reach }}
        {% for name, power in calibration.powers.items() %}
        * pow({{ name }} + {{ calibration.offsets[name] }}, {{ power }})
        {% endfor %}
        AS margin
    FROM doubts
)
SELECT query, estimate,
    {% if calibration.stops_at_0 %}
    CASE WHEN estimate - margin < 0 THEN least(estimate, 0) ELSE estimate - margin END AS low,
    {% else %}
    estimate - margin AS low,
    {% endif %}
    estimate + margin AS high, predictions.* EXCLUDE (query, estimate)
FROM predictions JOIN margins USING (query)
