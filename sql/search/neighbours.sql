-- Step 3. Ranks the examples within each query's bound, and keeps the top k with their ties.
-- Out: query, rank, place, example, label, target, distance.
{% from "dialect.sql" import at_most, kth_smallest %}
{% from "distance.sql" import ranked, within %}
{% from "search/pairs.sql" import compared %}
WITH candidates AS (
    {% call compared(plan, sources) %}WHERE {{ within("distance", "bound") }}{% endcall %}
    {{ at_most(limit) if not k }}
)
{% if k %}
-- Sorting is dear, so the candidates are first cut down by an aggregate.
, nearest AS (
    SELECT candidates.*
    FROM candidates
    JOIN (SELECT query, {{ kth_smallest("distance", k) }} AS kth FROM candidates GROUP BY query) USING (query)
    WHERE kth IS NULL OR {{ within("distance", "kth") }}
)
{% endif %}
SELECT query, CAST(rank AS INTEGER) AS rank, CAST(place AS INTEGER) AS place, example, label, target, distance
FROM ({{ ranked("nearest" if k else "candidates") }})
{% if k %}
WHERE rank <= {{ k }} AND place <= {{ most }}
{% endif %}
