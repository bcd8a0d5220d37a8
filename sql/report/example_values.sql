-- Some examples of one version of a dataset, by id, as attribute-value rows.
{% from "fragments.sql" import belongs_to, shown %}
SELECT e.name AS example, a.name AS attribute, {{ shown("value", "number") }} AS value
FROM _knndb.examples e
JOIN _knndb.attributes a USING (dataset)
JOIN _knndb.example_values USING (attribute, example)
WHERE dataset = $dataset AND version = $version AND {{ belongs_to("e", "$version") }}
    AND e.example IN (SELECT unnest($keys))
