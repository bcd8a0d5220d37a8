-- Where some of a dataset's examples lie. Out: first, last, examples.
{% from "examples/selection.sql" import selected %}
SELECT min(example) AS first, max(example) AS last, count(*) AS examples
FROM {{ selected(selection) }}
