{# The step that reads values as lists. An `owner` is a query or an example. #}
{% import "distances/location.sql" as location %}
{% import "distances/vector.sql" as vector %}
{% from "items.sql" import bags, items_in %}

{% macro as_lists(owner) -%}
-- Each {{ owner }}'s texts and tags as lists of items, and its locations and vectors as lists of parts.
{{ owner }}_items AS (
    SELECT {{ owner }}, attribute, type, {{ items_in("type", "value") | indent }} AS items,
        {{ "numbers" if "parts" in tables else "NULL" }} AS parts
    FROM {{ owner }}_values JOIN types USING (attribute)
    {% if "parts" in tables %}
    LEFT JOIN (
        SELECT {{ owner }}, whole AS attribute, list(number ORDER BY position) AS numbers
        FROM {{ owner }}_values JOIN parts USING (attribute)
        GROUP BY ALL
    ) USING ({{ owner }}, attribute)
    {% endif %}
    WHERE value IS NOT NULL
),
-- What is compared: a `bag` of items, `numbers`, or both.
{{ owner }}_lists AS (
    SELECT {{ owner }}, attribute,
        CASE type
            {% if "vocabularies" in tables %}
            WHEN 'text' THEN compared
            {% endif %}
            {% if "parts" in tables %}
            WHEN 'location' THEN {'bag': NULL, 'numbers': {{ location.direction("parts") }}}
            WHEN 'vector' THEN {'bag': NULL, 'numbers': {{ vector.direction("parts") | indent(8) }}}
            {% endif %}
            WHEN 'tags' THEN {'bag': items, 'numbers': CAST(NULL AS DOUBLE[])}
        END AS lists
    FROM {{ owner }}_items
    {% if "vocabularies" in tables %}
    JOIN (
        {{ bags(owner ~ "_items", owner ~ ", attribute", "JOIN (FROM vocabularies WHERE role = 'distance') USING (attribute, item)") | indent }}
    ) USING ({{ owner }}, attribute)
    {% endif %}
)
{%- endmacro %}
