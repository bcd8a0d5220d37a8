-- Each query's mean distance to all the examples. In: as for pairs.sql. Out: query, mean.
{% from "search/pairs.sql" import compared %}
SELECT query, avg(distance) AS mean
FROM ({{ compared(plan, pairings) }})
GROUP BY query
