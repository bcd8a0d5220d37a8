{# The sum of the absolute differences between two values' coordinates, which were learned. A gap has its own. #}
{% from "distance.sql" import twice_outside %}

{% macro apart(query_position, example_position) -%}
    abs({{ query_position }} - {{ example_position }})
{%- endmacro %}

{% macro distance(query, example, given) -%}
    {{ given.sum_over_coordinates(apart) }}
{%- endmacro %}

{% macro floor(query, box, given) -%}
    {{ given.sum_over_coordinates(twice_outside) }} * 0.5e0
{%- endmacro %}
