{# 1 - the cosine of two texts' TF-IDF. A bag holds a text's known words, and its numbers are their TF-IDF. #}

{% macro distance(query, example, given) -%}
    CASE WHEN len({{ query.bag }}) * len({{ example.bag }}) = 0 THEN 1e0
        WHEN len({{ query.bag }}) * len({{ example.bag }}) > 0 THEN {{ apart(query, example) }} END
{%- endmacro %}

{# Rounded, so that texts with the same words are at 0. #}
{% macro apart(query, example) -%}
    abs(round(1 - coalesce(list_sum([
        {{ query.numbers }}[place] * {{ example.numbers }}[list_position({{ example.bag }}, {{ query.bag }}[place])]
        FOR place IN range(1, len({{ query.bag }}) + 1)
    ]), 0) / sqrt({{ squared_length(query) }} * {{ squared_length(example) }}), 13))
{%- endmacro %}

{% macro squared_length(value) -%}
    list_sum([tf_idf * tf_idf FOR tf_idf IN {{ value.numbers }}])
{%- endmacro %}
