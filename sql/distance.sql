{# From local distances to a global one, and from that to ranks. The search, the view `contributions` and the
   macro `nearest` all build on this file. An argument is a number or a SQL expression. #}

{# ---- Local distances. Each file of distances/ has a macro `distance(query, example, given)`, which is NULL where
   a value is missing. It may have a macro `floor(query, box, given)`: no example in the box is nearer.

   query, example, box  .number      the value's number, or its word's code; for a distance without coordinates
                        .coordinate  its only coordinate, or else its number; under cosine, of the unit vector
                        .word        its spelling, if the distance needs words
                        .bag         its words or tags, and
                        .numbers     its list of numbers, if the distance reads lists
   given                .scale       as fitted
                        .listed      the pair's entry in the attribute's table, if the distance needs one
                        .abs         `abs`, or nothing where the distance is about to be squared
                        .sum_over_coordinates(term)  adds up term(the query's, the example's) #}

{# Divides what comes before it, unless by 1. #}
{% macro over(divisor) -%}
    {% if divisor != 1 %} / {{ divisor }}{% endif %}
{%- endmacro %}

{# A box has the middle of each column's range, and in COLUMN_reach how far it reaches from there. #}
{% macro beyond_reach(value, middle) -%}
    (abs({{ value }} - {{ middle }}) - {{ middle }}_reach)
{%- endmacro %}

{# Twice the way from a value to a box. x + abs(x) is several times as fast as greatest(x, 0). #}
{% macro twice_outside(value, middle) -%}
    ({{ beyond_reach(value, middle) }} + abs({{ beyond_reach(value, middle) }}))
{%- endmacro %}

{% macro squared_apart(value, other) -%}
    ({{ value }} - {{ other }}) * ({{ value }} - {{ other }})
{%- endmacro %}

{% macro squared_twice_outside(value, middle) -%}
    {{ twice_outside(value, middle) }} * {{ twice_outside(value, middle) }}
{%- endmacro %}

{# Where a value is missing: `gap`, or the query's distance to the far end of the range if that is more. #}
{% macro missing(gap, query, low, high, scale) -%}
    {% if low is none -%}
        {{ gap }}
    {%- else -%}
        greatest({{ gap }}, abs({{ query }} - {{ low }}) / {{ scale }}, abs({{ query }} - {{ high }}) / {{ scale }})
    {%- endif %}
{%- endmacro %}

{% macro both_known(query, example) -%}
    CAST({{ query }} + {{ example }} IS NOT NULL AS INTEGER)
{%- endmacro %}

{# ---- Global distance: the terms are added up, or their largest is taken, and `finish` takes the total. #}

{% macro term(weight, local, power) -%}
    {% if weight != 1 %}{{ weight }} * {% endif -%}
    {% if power == 1 %}({{ local }})
    {%- elif power == 2 %}(({{ local }}) * ({{ local }}))
    {%- else %}pow({{ local }}, {{ power }})
    {%- endif %}
{%- endmacro %}

{# `divisor` is 1 for a sum, and all the weight for an average. #}
{% macro finish(total, divisor, power) -%}
    {% if power == 1 %}{{ total }}{{ over(divisor) }}
    {%- elif power == 2 %}sqrt({{ total }}{{ over(divisor) }})
    {%- else %}pow({{ total }}{{ over(divisor) }}, 1e0 / {{ power }})
    {%- endif %}
{%- endmacro %}

{# The divisor where attributes were skipped. A sum is scaled up to all the weight, and an average to 1. #}
{% macro skipping_divisor(weight_used, scaled_up_to) -%}
    (nullif({{ weight_used }}, 0){{ over(scaled_up_to) }})
{%- endmacro %}

{# For vectors of length 1, 1 - cosine is half their squared distance, which is exact near 0. A zero
   vector is at 1 from any other. Parallel vectors differ only by rounding, so that is taken for 0. #}
{% macro cosine(total, query_is_zero, example_is_zero) -%}
    coalesce(nullif(greatest(({{ total }} + abs({{ query_is_zero }} - {{ example_is_zero }})) * 0.5e0, 1e-26), 1e-26), 0e0)
{%- endmacro %}

{# ---- Ranking. #}

{% macro within(distance, bound) -%}
    {{ distance }} <= {{ bound }} * {{ 1 + tolerance }}
{%- endmacro %}

{# Adds `rank` and `place` to candidates. A rank is one more than the number of those that are nearer by over the
   tolerance, which for exact counts is plain rank(). `place` orders the ties by the draw. #}
{% macro ranked(candidates, are_counts=false) -%}
    {% if are_counts %}
    SELECT *,
        rank() OVER (PARTITION BY query ORDER BY distance) AS rank,
        row_number() OVER (PARTITION BY query ORDER BY distance, draw, example) AS place
    FROM {{ candidates }}
    {% else %}
    SELECT *, row_number() OVER (PARTITION BY query ORDER BY rank, draw, example) AS place
    FROM (
        SELECT *,
            1 + count(*) OVER (
                PARTITION BY query ORDER BY CASE WHEN distance > 0 THEN least(ln(distance), 1e3) ELSE -1e3 END
                RANGE BETWEEN UNBOUNDED PRECEDING AND {{ tolerance }} PRECEDING
            ) AS rank
        FROM {{ candidates }}
    )
    {% endif %}
{%- endmacro %}
