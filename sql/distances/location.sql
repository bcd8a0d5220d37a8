{# Great-circle kilometres over the scale. A place's coordinates are those of its point on a sphere of radius 1. #}
{% from "distance.sql" import over, squared_apart, squared_twice_outside %}

{% macro distance(query, example, given) -%}
    {{ along_arc(given.sum_over_coordinates(squared_apart)) }}{{ over(given.scale) }}
{%- endmacro %}

{# The straight line to the box is shorter than any arc. #}
{% macro floor(query, box, given) -%}
    sqrt({{ given.sum_over_coordinates(squared_twice_outside) }}) * {{ earth_radius / 2 }}{{ over(given.scale) }}
{%- endmacro %}

{% macro along_arc(squared_chord) -%}
    ({{ 2 * earth_radius }} * atan2(sqrt({{ squared_chord }}), sqrt(abs(4 - {{ squared_chord }}))))
{%- endmacro %}

{# Rounded, so that a pole, or a place on the date line, is one point however it is written. #}
{% macro coordinate(axis, latitude, longitude) -%}
    {% if axis == 2 %}round(sin(radians({{ latitude }})), 15)
    {%- else %}round(cos(radians({{ latitude }})) * {{ "sin" if axis else "cos" }}(radians({{ longitude }})), 15)
    {%- endif %}
{%- endmacro %}

{% macro direction(parts) -%}
    [{% for axis in range(3) %}{{ coordinate(axis, parts ~ "[1]", parts ~ "[2]") }}{{ ", " if not loop.last }}{% endfor %}]
{%- endmacro %}

{# For --where. Each place is a latitude and a longitude. #}
{% macro kilometres(one, other) -%}
    {% set squares -%}
        {% for axis in range(3) %}pow({{ coordinate(axis, *one) }} - {{ coordinate(axis, *other) }}, 2){{ " + " if not loop.last }}{% endfor %}
    {%- endset -%}
    {{ along_arc("(" ~ squares ~ ")") }}
{%- endmacro %}
