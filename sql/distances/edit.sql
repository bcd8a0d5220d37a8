{# The Levenshtein distance over the longer length, ignoring letter case. #}

{% macro distance(query, example, given) -%}
    levenshtein(lower({{ query.word }}), lower({{ example.word }}))
        / (1e0 * greatest(length(lower({{ query.word }})), length(lower({{ example.word }}))))
{%- endmacro %}
