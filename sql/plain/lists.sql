{# The step that reads values as lists. An `owner` is a query or an example. #}
{% from "items.sql" import items_in, weighed %}

{% macro vocabulary_of(role) -%}
    SELECT item, outputs FROM vocabularies WHERE attribute = v.attribute AND role = '{{ role }}'
{%- endmacro %}

{% macro as_lists(owner) -%}
-- Each {{ owner }}'s texts and tags as lists of items.
{{ owner }}_items AS (
    SELECT {{ owner }}, attribute, type, {{ items_in("type", "value") | indent }} AS items
    FROM {{ owner }}_values JOIN types USING (attribute)
    WHERE value IS NOT NULL
),
-- What is compared: a `bag` of items, with their `numbers`.
{{ owner }}_lists AS (
    SELECT {{ owner }}, attribute,
        CASE type
            {% if "vocabularies" in tables %}
            WHEN 'text' THEN {{ weighed("v.items", vocabulary_of("distance")) | indent(8) }}
            {% endif %}
            WHEN 'tags' THEN {'bag': items, 'numbers': CAST(NULL AS DOUBLE[])}
        END AS lists
    FROM {{ owner }}_items v
)
{%- endmacro %}
