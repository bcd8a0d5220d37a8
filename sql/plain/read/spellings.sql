-- The texts that some examples have for one attribute, other than its words' usual spellings, with the words' codes.
{% from "examples/selection.sql" import selected %}
SELECT DISTINCT value, number
FROM _knndb.example_values
WHERE attribute = {{ attribute }} AND value IS NOT NULL AND example IN (SELECT example FROM {{ selected(selection) }})
ORDER BY number, value
