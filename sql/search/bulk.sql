-- The terms of hundreds of like attributes, which would be slow to plan as columns, added up as rows.
-- Threads may divide a pair's rows between them. The last digit of `sum` would show that; `fsum` rounds once.
-- In: `cells` (pair, query_number, example_number, and any parameter that varies). Out: a row for each pair.
{% import "distance.sql" as d %}
{% if bulk.kind == "overlap" %}
    {% set known = d.overlap("query_number", "example_number") %}
{% else %}
    {% set known = d.difference(("" if measure.power == 2 else "abs") ~ "(query_number - example_number)", bulk.scale) %}
{% endif %}
{% set gap = d.missing(bulk.gap or 0.0, "query_number", bulk.low, bulk.high, bulk.scale) %}
{% set term = d.term(bulk.weight, "coalesce(" ~ known ~ ", " ~ gap ~ ")" if bulk.has_gaps else known, measure.power) %}
SELECT pair,
    {{ "max" if measure.form == "largest" else "fsum" }}(CAST({{ term }} AS DOUBLE)) AS bulk,
    {% if measure.skip and bulk.has_gaps %}
    fsum({{ d.term(bulk.weight, "CAST(query_number + example_number IS NOT NULL AS DOUBLE)", 1) }}) AS bulk_weight
    {% else %}
    {{ bulk.all_weight }} AS bulk_weight
    {% endif %}
FROM cells
GROUP BY pair
