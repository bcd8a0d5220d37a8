-- The numbers of some attributes, for the index and the statistics to be derived from.
SELECT attribute, example, number
FROM _knndb.example_values
WHERE attribute BETWEEN {{ attributes | min }} AND {{ attributes | max }}
{% if (attributes | max) - (attributes | min) >= attributes | length %}
    AND attribute IN ({{ attributes | join(", ") }})
{% endif %}
