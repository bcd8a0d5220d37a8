{# A stored run as rows. `runs` is a prefix for the tables of runs. #}
{% import "distance.sql" as d %}
{% from "fragments.sql" import belongs_to, public_number, shown, with_word %}
{% from "rows.sql" import squared, terms, with_coordinates %}

{# The stored queries as attribute-value rows. #}
{% macro query_cells(runs="_knndb.") -%}
    SELECT run, query, name, generate_subscripts(numbers, 1) - 1 AS position,
        unnest(numbers) AS number, unnest(texts) AS value
    FROM {{ runs }}queries
{%- endmacro %}

{# Joins `r`, a run, to `n`, a neighbour, and `e`, that example as it was then. #}
{% macro neighbours_of_runs(runs="_knndb.") -%}
    {{ runs }}runs r
    JOIN {{ runs }}neighbours n ON n.run = r.run
    JOIN _knndb.examples e ON e.dataset = r.dataset AND e.example = n.example AND {{ belongs_to("e", "r.version") }}
{%- endmacro %}

{# Each attribute's part in each neighbour's distance. #}
{% macro contributions(runs="_knndb.") -%}
    WITH cells AS (
        SELECT r.name AS run, q.name AS query, e.name AS example, a.name AS attribute_name, a.type, n.distance,
            m.form, m.power, ma.*,
            q.number AS query_number, {{ shown("q") }} AS query_value,
            v.number AS example_number, {{ shown("v") }} AS example_value,
            sqrt(fsum({{ squared("coalesce(of_q.coordinates[1], q.number)") }}) OVER pair) AS query_length,
            sqrt(fsum({{ squared("coalesce(of_v.coordinates[1], v.number)") }}) OVER pair) AS example_length
        FROM {{ neighbours_of_runs(runs) }}
        JOIN {{ runs }}measures m ON m.run = r.run
        JOIN {{ runs }}measure_attributes ma ON ma.measure = m.measure
        JOIN _knndb.attributes a ON a.dataset = r.dataset AND a.version = r.version AND a.attribute = ma.attribute
        JOIN ({{ query_cells(runs) }}) q ON q.run = n.run AND q.query = n.query AND q.position = a.position
        JOIN _knndb.example_values v ON v.attribute = a.attribute AND v.example = n.example
        {{ with_word("q") }}
        {{ with_coordinates("of_q", runs, "ma", "q.number") }}
        {{ with_word("v") }}
        {{ with_coordinates("of_v", runs, "ma", "v.number") }}
        WINDOW pair AS (PARTITION BY r.name, q.name, e.name)
    ),
    parts AS (
        -- Under chebyshev only the largest terms count.
        SELECT *,
            CASE WHEN distance > 0 AND (form <> 'largest' OR {{ d.within("distance", "term") }})
                THEN coalesce(term, 0) ELSE 0 END AS part
        FROM ({{ terms("cells", runs) }})
    ),
    shares AS (
        SELECT *, coalesce(part / nullif(fsum(part) OVER (PARTITION BY run, query, example), 0), 0) AS share
        FROM parts
    )
    SELECT run, query, example, attribute_name AS attribute, query_value, example_value, local_distance, weight,
        share, share * distance AS contribution,
        {{ public_number("type", "query_number") }} AS query_number,
        {{ public_number("type", "example_number") }} AS example_number
    FROM shares
{%- endmacro %}
