{# The shorter way round, over half the period, which is given as the scale. #}

{# Each value is brought within a period of 0 first: that is exact, and a large value's difference is not. #}
{% macro one_way(a, b, period) -%}
    (abs({{ a }} % {{ period }} - {{ b }} % {{ period }}) % {{ period }})
{%- endmacro %}

{% macro shorter_way(a, b, period) -%}
    least({{ one_way(a, b, period) }}, {{ period }} - {{ one_way(a, b, period) }})
{%- endmacro %}

{# 0.37 and 24.37 are the same hour, though their floats are not quite 24 apart. #}
{% macro distance(query, example, given) -%}
    {% set apart = shorter_way(query.number, example.number, given.scale) -%}
    CASE WHEN {{ apart }} < 1e-12 * {{ given.scale }} THEN 0 ELSE 2 * {{ apart }} / {{ given.scale }} END
{%- endmacro %}

{# No example is nearer than the box's middle, less its reach. A little more is taken off, for rounding. #}
{% macro floor(query, box, given) -%}
    {% set to_middle = shorter_way(query.number, box.number, given.scale) -%}
    greatest(0, 2 * ({{ to_middle }} - {{ box.number }}_reach) / {{ given.scale }} - 1e-11)
{%- endmacro %}
