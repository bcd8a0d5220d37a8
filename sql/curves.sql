{# Learned curves. Each row of `curves` is one straight piece of an attribute's curve, and has a list of outputs:
   a value's coordinates, its points in the score, or its effect on the label. Its `role` says which. #}

{% macro or_missing(number) -%}
    coalesce({{ number }}, {{ missing_number }})
{%- endmacro %}

{# The condition that a number lies on a piece. #}
{% macro lies_on(piece, number) -%}
    {{ or_missing(number) }} >= {{ piece }}.low AND {{ or_missing(number) }} < {{ piece }}.high
{%- endmacro %}

{# Joins the piece that holds a number. `cell` is a row with a measure and an attribute. #}
{% macro with_piece(piece, curves, role, cell, number) -%}
    JOIN {{ curves }} {{ piece }} ON {{ piece }}.measure = {{ cell }}.measure AND {{ piece }}.attribute = {{ cell }}.attribute
        AND {{ piece }}.role = '{{ role }}' AND {{ lies_on(piece, number) }}
{%- endmacro %}

{# One output of the piece at a number. #}
{% macro output(piece, number, axis) -%}
    ({{ piece }}.levels[{{ axis }}] + {{ piece }}.slopes[{{ axis }}] * ({{ or_missing(number) }} - {{ piece }}.low))
{%- endmacro %}

{# All its outputs, with what the value's items have `earned`, if that is given. #}
{% macro outputs(piece, number, earned=none) -%}
    [{{ output(piece, number, "axis") }}{% if earned %} + coalesce({{ earned }}[axis], 0){% endif %} FOR axis IN range(1, len({{ piece }}.levels) + 1)]
{%- endmacro %}
