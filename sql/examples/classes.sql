-- Each label with its number of examples, and whether it is a number. Out: label, size, is_number.
{% from "examples/selection.sql" import selected %}
SELECT label, count(*) AS size, count(target) > 0 AS is_number
FROM {{ selected(selection) }}
    AND label IS NOT NULL
GROUP BY label
