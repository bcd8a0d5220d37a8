{# The root of the sum over the classes of (P(class | a) - P(class | b))². A word's coordinates are those shares. #}
{% from "distance.sql" import squared_apart, squared_twice_outside %}

{% macro distance(query, example, given) -%}
    sqrt({{ given.sum_over_coordinates(squared_apart) }})
{%- endmacro %}

{% macro floor(query, box, given) -%}
    sqrt({{ given.sum_over_coordinates(squared_twice_outside) }}) * 0.5e0
{%- endmacro %}
