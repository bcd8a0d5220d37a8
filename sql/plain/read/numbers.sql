-- The different numbers, or codes of words, that some examples have for one attribute.
{% from "examples/selection.sql" import selected %}
SELECT DISTINCT number
FROM _knndb.example_values
WHERE attribute = {{ attribute }} AND number IS NOT NULL AND example IN (SELECT example FROM {{ selected(selection) }})
