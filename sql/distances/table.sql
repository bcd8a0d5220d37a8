{# The distance that the user's table lists. A pair that it does not list falls back on overlap. #}
{% import "distances/overlap.sql" as overlap %}

{% macro distance(query, example, given) -%}
    coalesce({{ given.listed }}, {{ overlap.distance(query, example, given) }})
{%- endmacro %}
