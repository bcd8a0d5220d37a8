-- How often each known value stands with each label, in a stretch of examples.
-- Out: attribute, number, label, examples.
{% from "examples/selection.sql" import is_among, selected %}
SELECT attribute, number, label, count(*) AS examples
FROM _knndb.example_values
JOIN (SELECT example, label FROM {{ selected(selection) }}) USING (example)
WHERE {{ is_among(attributes) }}
    AND example BETWEEN {{ selection.first }} AND {{ selection.last }}
    AND number IS NOT NULL
GROUP BY attribute, number, label
