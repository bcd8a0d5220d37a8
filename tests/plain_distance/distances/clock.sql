{# 0 between values that are whole periods apart, and 1 half-way between those. #}

{% macro distance(query, example, given) -%}
    abs(sin(pi() * ({{ query.number }} - {{ example.number }}) / {{ given.scale }}))
{%- endmacro %}
