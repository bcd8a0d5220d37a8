{# The one definition of each distance. The search, the view `contributions` and the macro `nearest` all
   build on it. An argument is a number or a SQL expression. #}

{# ---- Local distances: one attribute. Each is NULL where a value is missing. #}

{# A scale of 0 is given as infinity, which makes every difference 0. #}
{% macro difference(apart, scale) -%}
    {% if scale == 1 %}{{ apart }}{% else %}{{ apart }} / {{ scale }}{% endif %}
{%- endmacro %}

{% macro overlap(a, b) -%}
    CAST({{ a }} <> {{ b }} AS INTEGER)
{%- endmacro %}

{% macro edit(a, b) -%}
    levenshtein(lower({{ a }}), lower({{ b }})) / (1e0 * greatest(length(lower({{ a }})), length(lower({{ b }}))))
{%- endmacro %}

{# A pair that the user's table does not list falls back on overlap. #}
{% macro from_table(listed, a, b) -%}
    coalesce({{ listed }}, {{ overlap(a, b) }})
{%- endmacro %}

{# Two values differ by how their examples divide among the classes: `class_term` is added up over the
   classes, and `value_difference` takes the sum. #}
{% macro class_term(kind, apart) -%}
    {% if kind == "hvdm" %}{{ apart }} * {{ apart }}{% else %}{{ apart }}{% endif %}
{%- endmacro %}

{% macro value_difference(kind, total) -%}
    {% if kind == "hvdm" %}sqrt({{ total }}){% else %}{{ total }} * 0.5e0{% endif %}
{%- endmacro %}

{# Where a value is missing: `gap`, or the query's distance to the far end of the range if that is more. #}
{% macro missing(gap, query, low, high, scale) -%}
    {% if low is none -%}
        {{ gap }}
    {%- else -%}
        greatest({{ gap }}, abs({{ query }} - {{ low }}) / {{ scale }}, abs({{ query }} - {{ high }}) / {{ scale }})
    {%- endif %}
{%- endmacro %}

{# ---- Global distance: the terms are added up, or their largest is taken, and `finish` takes the total. #}

{% macro term(weight, local, power) -%}
    {% if weight != 1 %}{{ weight }} * {% endif -%}
    {% if power == 1 %}({{ local }})
    {%- elif power == 2 %}(({{ local }}) * ({{ local }}))
    {%- else %}pow({{ local }}, {{ power }})
    {%- endif %}
{%- endmacro %}

{# `divisor` is 1 for a sum and the weight used for an average. A sum that skipped attributes has the
   share of the weight used, which scales it up. #}
{% macro finish(total, divisor, power) -%}
    {% set mean = total if divisor == 1 else total ~ " / " ~ literal(divisor) -%}
    {% if power == 1 %}{{ mean }}
    {%- elif power == 2 %}sqrt({{ mean }})
    {%- else %}pow({{ mean }}, 1e0 / {{ power }})
    {%- endif %}
{%- endmacro %}

{% macro skipping_divisor(weight_used, all_weight, average) -%}
    (nullif({{ weight_used }}, 0){% if not average %} / {{ all_weight }}{% endif %})
{%- endmacro %}

{# For vectors of length 1, 1 - cosine is half their squared distance, which is exact near 0. A zero
   vector is at 1 from any other. Parallel vectors differ only by rounding, so that is taken for 0. #}
{% macro cosine(total, query_is_zero, example_is_zero) -%}
    {% set half = "(" ~ total ~ " + abs(" ~ query_is_zero ~ " - " ~ example_is_zero ~ ")) * 0.5e0" -%}
    coalesce(nullif(greatest({{ half }}, 1e-26), 1e-26), 0e0)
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
