-- Each query's mean distance to all the examples, or a floor under it from the boxes of one level.
{% from "search/columns.sql" import distance %}
{% from "search/pairs.sql" import compared %}
{% if level is defined %}
SELECT q.query, sum(x.examples * {{ distance(plan, floor=true) }}) / {{ examples }} AS mean
FROM queries q CROSS JOIN (SELECT * FROM boxes WHERE level = {{ level }}) x
GROUP BY q.query
{% else %}
SELECT query, avg(distance) AS mean
FROM ({% call compared(plan, sources) %}{% endcall %})
GROUP BY query
{% endif %}
