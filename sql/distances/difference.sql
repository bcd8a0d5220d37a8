{# |a - b| over the scale. A scale of 0 is given as infinity, which makes every difference 0. #}
{% from "distance.sql" import over, twice_outside %}

{% macro distance(query, example, given) -%}
    {{ given.abs }}({{ query.coordinate }} - {{ example.coordinate }}){{ over(given.scale) }}
{%- endmacro %}

{% macro floor(query, box, given) -%}
    {{ twice_outside(query.coordinate, box.coordinate) }}{{ over(2 * given.scale) }}
{%- endmacro %}
