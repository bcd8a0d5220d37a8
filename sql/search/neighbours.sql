-- Ranks the examples within each query's bound, and keeps the top k with their ties.
-- In: as for pairs.sql. Out: query, rank, place, example, label, target, distance.
{% from "dialect.sql" import at_most, kth_smallest %}
{% from "distance.sql" import ranked, within %}
{% from "search/pairs.sql" import compared %}
WITH candidates AS (
    {{ compared(plan, pairings, only_within_bound=true) }}
    {{ at_most(limit) if not k }}
)
{% if trims %}
-- Sorting is dear, so aggregates first drop the candidates beyond the k-th, and hopeless ties with it.
, top AS (
    SELECT candidates.*, kth
    FROM candidates
    JOIN (
        SELECT query, {{ kth_smallest("distance", k) }} AS kth FROM candidates GROUP BY query
    ) USING (query)
    WHERE kth IS NULL OR {{ within("distance", "kth") }}
),
nearest AS (
    SELECT query, example, label, target, draw, distance
    FROM top
    {% if plan.has_many_ties %}
    LEFT JOIN (
        SELECT query, {{ kth_smallest("draw", most) }} AS last_draw FROM top WHERE {{ within("kth", "distance") }} GROUP BY query
    ) USING (query)
    WHERE last_draw IS NULL OR draw <= last_draw OR NOT {{ within("kth", "distance") }}
    {% endif %}
)
{% endif %}
SELECT query, CAST(rank AS INTEGER) AS rank, CAST(place AS INTEGER) AS place, example, label, target, distance
FROM ({{ ranked("nearest" if trims else "candidates", plan.is_one_count) }})
{% if k %}
WHERE rank <= {{ k }} AND place <= {{ most }}
{% endif %}
