-- How many examples lack each attribute, in the current version of a dataset.
-- In: `ended` (example). Out: attribute, missing.
{% from "dialect.sql" import stored %}
{% from "examples/selection.sql" import is_among %}
SELECT attribute, count(*) AS missing
FROM {{ stored("example_values") }}
WHERE {{ is_among(attributes) }} AND number IS NULL AND example NOT IN (SELECT example FROM ended)
GROUP BY attribute
