{# The vote rules, a macro each: what one neighbour's vote counts. To add a rule, write its macro here and add its name
   to the choices of --vote. It can read the neighbour's `distance` and `rank` and, of all the query's neighbours,
   the `nearest` and `farthest` distances and the `last_rank`. #}

{% macro majority(settings) -%}
    1e0
{%- endmacro %}

{# From 1 for the nearest neighbour down to 0 for the farthest. #}
{% macro dudani(settings) -%}
    CASE WHEN last_rank = 1 THEN 1e0
        WHEN rank = last_rank THEN 0e0
        ELSE (farthest - distance) / (farthest - nearest) END
{%- endmacro %}

{% macro inverse(settings) -%}
    {{ by_closeness(1.0) }}
{%- endmacro %}

{# From 1 for the nearest neighbour, falling by the same factor over each bandwidth. #}
{% macro exponential(settings) -%}
    exp((nearest - distance) / {{ settings.bandwidth }})
{%- endmacro %}

{# Keller's. scores.sql multiplies it by the neighbour's membership in each class. #}
{% macro fuzzy(settings) -%}
    {{ by_closeness(2 / (settings.fuzzifier - 1)) }}
{%- endmacro %}

{# 1 / d^exponent. If any neighbour is at 0, those alone vote. #}
{% macro by_closeness(exponent) -%}
    CASE WHEN nearest = 0 THEN CAST(distance = 0 AS DOUBLE)
        -- Where a vote would be beyond a DOUBLE, votes are taken relative to the nearest; shares stay the same.
        WHEN abs(ln(nearest)) * {{ exponent }} > 600 THEN pow(nearest / distance, {{ exponent }})
        ELSE 1 / pow(distance, {{ exponent }}) END
{%- endmacro %}
