{# 1 - cosine, as half the squared distance between two directions, which is exact near 0. Parallel vectors differ
   only by rounding, so that is taken off. #}

{% macro distance(query, example, given) -%}
    round(pow(list_distance({{ query.numbers }}, {{ example.numbers }}), 2) / 2, 26)
{%- endmacro %}

{# The vector at length 1. One of zeros has a direction of its own, in one more dimension. #}
{% macro direction(parts) -%}
    [
        [part / greatest(size, 1e-300) FOR part IN {{ parts }}] || [CAST(size = 0 AS DOUBLE)]
        FOR size IN [sqrt(list_sum([part * part FOR part IN {{ parts }}]))]
    ][1]
{%- endmacro %}
