-- The examples of one version of a dataset: all of them, or those in `wanted`.
{% from "fragments.sql" import belongs_to %}
SELECT example, {{ columns }}
FROM _knndb.examples
WHERE dataset = {{ dataset }} AND {{ belongs_to("examples", version) }} AND run IS NULL
{% if wanted | default(false) %}
    AND example IN (SELECT example FROM wanted)
{% endif %}
