-- The k-th distance among some examples near each query: no neighbour can be farther.
-- In: as for pairs.sql. Out: query, bound; the bound is NULL for a query that met fewer than k examples.
{% from "dialect.sql" import kth_smallest %}
{% from "search/pairs.sql" import compared %}
SELECT query, {{ kth_smallest("distance", k) }} AS bound
FROM ({{ compared(plan, pairings) }})
GROUP BY query
