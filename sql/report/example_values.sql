-- Some examples of one version of a dataset, by id, as attribute-value rows.
{% from "fragments.sql" import belongs_to, shown, with_word %}
SELECT e.name AS example, a.name AS attribute, {{ shown("v") }} AS value
FROM _knndb.examples e
JOIN _knndb.attributes a USING (dataset)
JOIN _knndb.example_values v USING (attribute, example)
{{ with_word("v") }}
WHERE dataset = $dataset AND version = $version AND {{ belongs_to("e", "$version") }}
    AND e.example IN (SELECT unnest($keys))
