{# What a search adds to the formulas of distance.sql. knndb/search/terms.py puts these together. #}

{# ---- A count of mismatches over several attributes: the sum of these. #}

{# Each common value has a bit. A query sets it if it has the value; an example or a box, if it lacks it. #}
{% macro common_mismatches(query_bits, example_bits) -%}
    CAST(bit_count({{ query_bits }} & {{ example_bits }}) AS INTEGER)
{%- endmacro %}

{# A query's value without a bit is counted as a mismatch beforehand. This takes that back if the example has it too. #}
{% macro rare_match(overlap) -%}
    coalesce({{ overlap }} - 1, 0)
{%- endmacro %}

{# A scan uses no bits. A missing value matches nothing. #}
{% macro mismatch(overlap) -%}
    coalesce({{ overlap }}, 1)
{%- endmacro %}

{# ---- The floor of an attribute that has gaps. COLUMN_gaps says whether any example in the box lacks a value. #}

{% macro floor_with_gaps(floor, gap, query, box) -%}
    CASE WHEN {{ query }} IS NULL THEN {{ gap }}
        WHEN {{ box }}_gaps THEN least({{ floor }}, {{ gap }})
        ELSE {{ floor }} END
{%- endmacro %}
