{# The distances over attribute-value rows, where the kind of each is a column. #}
{% import "distance.sql" as d %}
{% from "fragments.sql" import belongs_to, public_number, shown, with_word %}

{# ---- The arguments of every local distance, as distance.sql describes them, in the names of `terms`. #}

{% set query = {
    "number": "query_number",
    "coordinate": "coalesce(of_query.coordinates[1], query_number) / coalesce(nullif(query_length, 0), 1)",
    "word": "coalesce(query_word.spelling, query_value)",
} %}
{% set example = {
    "number": "example_number",
    "coordinate": "coalesce(of_example.coordinates[1], example_number) / coalesce(nullif(example_length, 0), 1)",
    "word": "example_word.spelling",
} %}

{% macro sum_over_coordinates(term) -%}
    list_sum([
        {{ term("of_query.coordinates[axis]", "of_example.coordinates[axis]") }}
        FOR axis IN range(1, len(of_query.coordinates) + 1)
    ])
{%- endmacro %}

{% set given = {"scale": "scale", "listed": "listed.distance", "abs": "abs", "sum_over_coordinates": sum_over_coordinates} %}

{# ---- Terms. #}

{# In: `cells`, a row for each pair and attribute, with the columns of its measure and measure_attributes,
   and the number, value and (for cosine) vector length of the query and of the example.
   Out: the same, with local_distance and term; both are NULL for an attribute that is skipped. #}
{% macro terms(cells, measures="_knndb.") -%}
    SELECT *, {{ d.term("weight", "local_distance", "power") }} AS term
    FROM (
        SELECT cell.*, coalesce(
            CASE kind
                {% for kind in distance_kinds() %}
                WHEN '{{ kind }}' THEN {{ macro("distances/" ~ kind, "distance")(query, example, given) }}
                {% endfor %}
            END,
            {{ d.missing("gap", "query_number", "low", "high", "scale") }}
        ) AS local_distance
        FROM {{ cells }} cell
        {{ with_coordinates("of_query", measures, "cell", "query_number") }}
        {{ with_coordinates("of_example", measures, "cell", "example_number") }}
        LEFT JOIN ({{ spellings() }}) query_word
            ON query_word.attribute = cell.attribute AND query_word.code = query_number
        LEFT JOIN ({{ spellings() }}) example_word
            ON example_word.attribute = cell.attribute AND example_word.code = example_number
        LEFT JOIN _knndb.word_distances listed
            ON listed.attribute = cell.attribute AND query_code = query_number AND example_code = example_number
    )
{%- endmacro %}

{# Joins the coordinates, such as a quantile or class shares, that a measure has for a number. #}
{% macro with_coordinates(alias, measures, parameters, number) -%}
    LEFT JOIN {{ measures }}measure_coordinates {{ alias }} ON {{ alias }}.measure = {{ parameters }}.measure
        AND {{ alias }}.attribute = {{ parameters }}.attribute AND {{ alias }}.number = {{ number }}
{%- endmacro %}

{# Only a distance that the user has named for an attribute can read its words. #}
{% macro spellings() -%}
    FROM _knndb.words WHERE attribute IN (SELECT attribute FROM _knndb.attributes WHERE distance IS NOT NULL)
{%- endmacro %}

{# What a value adds to the squared length of its vector, for cosine. #}
{% macro squared(number) -%}
    CASE WHEN form = 'cosine' THEN weight * (({{ number }} / scale) * ({{ number }} / scale)) END
{%- endmacro %}

{# ---- Stored runs. #}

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

{# Each attribute's part in each neighbour's distance. `runs` is a prefix for the tables of runs. #}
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
