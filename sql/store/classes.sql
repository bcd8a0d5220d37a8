-- Each label of one version of a dataset with its number of examples, and whether it is a number.
{% from "fragments.sql" import belongs_to %}
SELECT label, count(*) AS size, count(target) > 0 AS is_number
FROM _knndb.examples
WHERE dataset = {{ dataset }} AND {{ belongs_to("examples", version) }} AND run IS NULL AND label IS NOT NULL
GROUP BY label
