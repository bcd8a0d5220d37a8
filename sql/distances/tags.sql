{# Jaccard's distance: 1 - the tags that both have, over those that either has. Two empty lists are at 0. #}

{% macro distance(query, example, given) -%}
    CASE WHEN len({{ query.bag }}) + len({{ example.bag }}) = 0 THEN 0e0
        WHEN len({{ query.bag }}) + len({{ example.bag }}) > 0 THEN
            1 - len(list_intersect({{ query.bag }}, {{ example.bag }})) / list_unique({{ query.bag }} || {{ example.bag }})
    END
{%- endmacro %}
