{# Half the sum over the classes of |P(class | a) - P(class | b)|. A word's coordinates are those shares. #}
{% from "distance.sql" import twice_outside %}

{% macro apart(query_share, example_share) -%}
    abs({{ query_share }} - {{ example_share }})
{%- endmacro %}

{% macro distance(query, example, given) -%}
    {{ given.sum_over_coordinates(apart) }} * 0.5e0
{%- endmacro %}

{% macro floor(query, box, given) -%}
    {{ given.sum_over_coordinates(twice_outside) }} * 0.25e0
{%- endmacro %}
