-- Leaves a dataset's examples, or those in `wanted`, out of a version and all later ones.
UPDATE _knndb.examples
SET until = {{ version }}
WHERE dataset = {{ dataset }} AND until IS NULL
{% if only_wanted %}
    AND example IN (SELECT example FROM wanted)
{% endif %}
