-- Adds up the terms of hundreds of like attributes as rows, because they would be slow to plan as columns.
-- In: `cells` (pair, query_number, example_number, and any parameter that varies). Out: pair, wide_total, wide_weight.
-- Threads may divide a pair's rows between them. The last digit of `sum` would show that; `fsum` rounds once.
SELECT pair,
    {{ "max" if takes_largest else "fsum" }}(CAST({{ term }} AS DOUBLE)) AS wide_total,
    {% if weight_used %}
    fsum(CAST({{ weight_used }} AS DOUBLE)) AS wide_weight
    {% else %}
    {{ all_weight }} AS wide_weight
    {% endif %}
FROM cells
GROUP BY pair
