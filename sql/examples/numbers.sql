-- The attribute-value rows of a stretch of examples, or of those in `wanted`. Out: attribute, example, number.
{% from "examples/selection.sql" import is_among %}
SELECT attribute, example, number
FROM _knndb.example_values
WHERE {{ is_among(attributes) }}
    AND example BETWEEN {{ first }} AND {{ last }}
{% if only_wanted %}
    AND example IN (SELECT example FROM wanted)
{% endif %}
