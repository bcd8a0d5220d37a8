{# A difference, where a value's coordinate is its quantile among the examples. #}
{% import "distances/difference.sql" as difference %}

{% set distance = difference.distance %}
{% set floor = difference.floor %}
