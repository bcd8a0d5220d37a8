{# 0 between equal values, else 1. A search counts many of these at once; see search/terms.sql. #}

{% macro distance(query, example, given) -%}
    CAST({{ query.number }} <> {{ example.number }} AS INTEGER)
{%- endmacro %}
