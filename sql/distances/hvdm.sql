{# The root of the sum over the classes of (P(class | a) - P(class | b))². A word's coordinates are those shares. #}
{% from "distance.sql" import twice_outside %}

{% macro squared_apart(query_share, example_share) -%}
    ({{ query_share }} - {{ example_share }}) * ({{ query_share }} - {{ example_share }})
{%- endmacro %}

{% macro distance(query, example, given) -%}
    sqrt({{ given.sum_over_coordinates(squared_apart) }})
{%- endmacro %}

{% macro squared_twice_outside(query_share, box_share) -%}
    {{ twice_outside(query_share, box_share) }} * {{ twice_outside(query_share, box_share) }}
{%- endmacro %}

{% macro floor(query, box, given) -%}
    sqrt({{ given.sum_over_coordinates(squared_twice_outside) }}) * 0.5e0
{%- endmacro %}
