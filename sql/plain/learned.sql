{# The steps that read learned curves. An `owner` is a query or an example. #}
{% from "curves.sql" import lies_on, outputs %}
{% from "items.sql" import earned %}

{% macro on_curves(owner) -%}
-- What each curve gives for each {{ owner }}'s value.
{{ owner }}_outputs AS (
    SELECT v.{{ owner }}, v.attribute, c.role, {{ outputs("c", "place", "vocabularies" in tables and "earned") }} AS outputs
    FROM (
        {% if "codes" in tables %}
        SELECT *, CASE WHEN value IS NOT NULL THEN coalesce(number, code, -1) END AS place
        FROM {{ owner }}_values LEFT JOIN codes USING (attribute, value)
        {% else %}
        SELECT *, CASE WHEN value IS NOT NULL THEN coalesce(number, -1) END AS place
        FROM {{ owner }}_values
        {% endif %}
    ) v
    JOIN curves c ON c.attribute = v.attribute AND {{ lies_on("c", "place") }}
    {% if "vocabularies" in tables %}
    LEFT JOIN (
        {{ earned(owner ~ "_items, (VALUES ('score'), ('adjustment')) roles (role)", owner ~ ", attribute, role", "JOIN vocabularies USING (attribute, role, item)") | indent }}
    ) i ON i.{{ owner }} = v.{{ owner }} AND i.attribute = v.attribute AND i.role = c.role
    {% endif %}
)
{%- endmacro %}

{% macro learned_points(owner) -%}
-- Each {{ owner }}'s values with their positions, and its score: the sum of its values' points.
{{ owner }}_points AS (
    SELECT v.*, outputs AS coordinates
    FROM {{ owner }}_values v
    LEFT JOIN (FROM {{ owner }}_outputs WHERE role = 'distance') USING ({{ owner }}, attribute)
    UNION ALL BY NAME
    SELECT {{ owner }}, '{{ score_name }}' AS attribute, list(points ORDER BY axis) AS coordinates
    FROM (
        SELECT {{ owner }}, axis, fsum(points) AS points
        FROM {{ owner }}_outputs, unnest(outputs) WITH ORDINALITY AS axes (points, axis)
        WHERE role = 'score'
        GROUP BY {{ owner }}, axis
    )
    GROUP BY {{ owner }}
)
{%- endmacro %}

{% macro effects(owner) -%}
{{ owner }}_effects AS (
    SELECT {{ owner }}, fsum(outputs[1]) AS effect FROM {{ owner }}_outputs WHERE role = 'adjustment' GROUP BY {{ owner }}
)
{%- endmacro %}
