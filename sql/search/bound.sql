-- Step 1. The k-th distance among some examples near each query: no neighbour can be farther.
-- Out: query, bound; the bound is NULL for a query that met fewer than k examples.
{% from "dialect.sql" import kth_smallest %}
{% from "search/pairs.sql" import compared %}
SELECT query, {{ kth_smallest("distance", k) }} AS bound
FROM ({% call compared(plan, sources) %}{% endcall %})
GROUP BY query
