{# The distances of distance.sql over attribute-value rows, where the kind of each is a column. #}
{% import "distance.sql" as d %}
{% from "fragments.sql" import belongs_to, public_number, shown, with_word %}

{# What a value adds to the squared length of its vector, for cosine. #}
{% macro squared(number) -%}
    CASE WHEN form = 'cosine' THEN {{ d.term("weight", d.difference(number, "scale"), 2) }} END
{%- endmacro %}

{# Joins `stand_in`, the quantile or the class shares that a measure has for a number. #}
{% macro with_coordinates(stand_in, measures, parameters, number) -%}
    LEFT JOIN {{ measures }}measure_coordinates {{ stand_in }} ON {{ stand_in }}.measure = {{ parameters }}.measure
        AND {{ stand_in }}.attribute = {{ parameters }}.attribute AND {{ stand_in }}.number = {{ number }}
{%- endmacro %}

{% macro apart(query, example) -%}
    abs({{ query }} / coalesce(nullif(query_length, 0), 1) - {{ example }} / coalesce(nullif(example_length, 0), 1))
{%- endmacro %}

{# In: `cells`, a row for each pair and attribute, with the columns of its measure and measure_attributes,
   and the number, value and (for cosine) vector length of the query and of the example.
   Out: the same, with local_distance and term; both are NULL for an attribute that is skipped. #}
{% macro terms(cells, measures="_knndb.") -%}
    {% set class_apart = "abs(of_query.coordinates[class] - of_example.coordinates[class])" %}
    SELECT *, {{ d.term("weight", "local_distance", "power") }} AS term
    FROM (
        SELECT cell.*, coalesce(
            CASE kind
                WHEN 'difference' THEN {{ d.difference(apart("query_number", "example_number"), "scale") }}
                WHEN 'rank' THEN {{ d.difference(apart("of_query.coordinates[1]", "of_example.coordinates[1]"), "scale") }}
                WHEN 'overlap' THEN {{ d.overlap("query_number", "example_number") }}
                WHEN 'edit' THEN {{ d.edit("coalesce(query_word.spelling, query_value)", "example_word.spelling") }}
                WHEN 'table' THEN {{ d.from_table("listed.distance", "query_number", "example_number") }}
                {% for kind in ("vdm", "hvdm") %}
                WHEN '{{ kind }}' THEN {{ d.value_difference(kind,
                    "list_sum([" ~ d.class_term(kind, class_apart) ~
                        " FOR class IN range(1, len(of_query.coordinates) + 1)])") }}
                {% endfor %}
            END,
            {{ d.missing("gap", "query_number", "low", "high", "scale") }}
        ) AS local_distance
        FROM {{ cells }} cell
        {% for side in ("query", "example") %}
        {{ with_coordinates("of_" ~ side, measures, "cell", side ~ "_number") }}
        LEFT JOIN (
            FROM _knndb.words WHERE attribute IN (SELECT attribute FROM _knndb.attributes WHERE distance = 'edit')
        ) {{ side }}_word ON {{ side }}_word.attribute = cell.attribute AND {{ side }}_word.code = {{ side }}_number
        {% endfor %}
        LEFT JOIN _knndb.word_distances listed
            ON listed.attribute = cell.attribute AND query_code = query_number AND example_code = example_number
    )
{%- endmacro %}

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
    {% set pair = "(PARTITION BY r.name, q.name, e.name)" %}
    WITH cells AS (
        SELECT r.name AS run, q.name AS query, e.name AS example, a.name AS attribute_name, a.type, n.distance,
            m.form, m.power, ma.*,
            q.number AS query_number, {{ shown("q") }} AS query_value,
            v.number AS example_number, {{ shown("v") }} AS example_value,
            sqrt(fsum({{ squared("coalesce(of_q.coordinates[1], q.number)") }}) OVER {{ pair }}) AS query_length,
            sqrt(fsum({{ squared("coalesce(of_v.coordinates[1], v.number)") }}) OVER {{ pair }}) AS example_length
        FROM {{ neighbours_of_runs(runs) }}
        JOIN {{ runs }}measures m ON m.run = r.run
        JOIN {{ runs }}measure_attributes ma ON ma.measure = m.measure
        JOIN _knndb.attributes a ON a.dataset = r.dataset AND a.version = r.version AND a.attribute = ma.attribute
        JOIN ({{ query_cells(runs) }}) q ON q.run = n.run AND q.query = n.query AND q.position = a.position
        JOIN _knndb.example_values v ON v.attribute = a.attribute AND v.example = n.example
        {% for side in ("q", "v") %}
        {{ with_word(side) }}
        {{ with_coordinates("of_" ~ side, runs, "ma", side ~ ".number") }}
        {% endfor %}
    ),
    counted AS (
        -- Under chebyshev only the largest terms count.
        SELECT *,
            CASE WHEN distance > 0 AND (form <> 'largest' OR {{ d.within("distance", "term") }})
                THEN coalesce(term, 0) ELSE 0 END AS part
        FROM ({{ terms("cells", runs) }})
    ),
    shared AS (
        SELECT *, coalesce(part / nullif(fsum(part) OVER (PARTITION BY run, query, example), 0), 0) AS share
        FROM counted
    )
    SELECT run, query, example, attribute_name AS attribute, query_value, example_value, local_distance, weight,
        share, share * distance AS contribution,
        {{ public_number("type", "query_number") }} AS query_number,
        {{ public_number("type", "example_number") }} AS example_number
    FROM shared
{%- endmacro %}
