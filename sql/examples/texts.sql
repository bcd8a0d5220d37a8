-- The values that have a text of their own, for the examples in `wanted`. Out: attribute, example, value.
{% from "examples/selection.sql" import is_among %}
SELECT attribute, example, value
FROM _knndb.example_values
WHERE {{ is_among(attributes) }}
    AND value IS NOT NULL
    AND example BETWEEN {{ first }} AND {{ last }}
    AND example IN (SELECT example FROM wanted)
