-- The class with the highest score wins. A tie goes to the class with the nearest member, then to the larger
-- class, then to the first by name.
{# In: `asked` (query, is_blank, own_label), `ballots`, `scores`, `classes`. Out: a row for each query. #}
{# An example that is left out to be predicted does not count towards its own class. #}
{% macro class_size() -%}
    {% if leaves_out %}(size - CAST(label = own_label AS INTEGER)){% else %}size{% endif %}
{%- endmacro %}
WITH winners AS (
    SELECT query, arg_min({'label': label, 'share': share}, (first_rank, -{{ class_size() }}, label)) AS winner
    FROM scores
    JOIN classes USING (label)
    {% if leaves_out %}
    JOIN asked USING (query)
    {% endif %}
    WHERE is_best
    GROUP BY query
),
turnout AS (
    SELECT query, CAST(count(*) AS INTEGER) AS neighbours, min(distance) AS nearest FROM ballots GROUP BY query
)
SELECT query, winner.label, winner.share AS confidence, neighbours, nearest, false AS outlier
FROM winners JOIN turnout USING (query)
{% if some_lack_neighbours %}
UNION ALL
-- A query without neighbours gets the largest class, unless it has no known value.
SELECT query, arg_min(label, (-{{ class_size() }}, label)) FILTER (NOT is_blank), NULL, 0, NULL, true
FROM asked ANTI JOIN ballots USING (query)
CROSS JOIN (FROM classes ORDER BY size DESC, label LIMIT 2)
GROUP BY query
{% endif %}
