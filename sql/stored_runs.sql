{# A stored run as rows. `runs` is a prefix for the tables of runs. #}
{% import "distance.sql" as d %}
{% from "distance.sql" import squared_apart %}
{% import "distances/location.sql" as location %}
{% from "curves.sql" import outputs, with_piece %}
{% from "fragments.sql" import belongs_to, public_number, shown, with_word %}
{% from "items.sql" import bags, earned, items_in %}
{% from "rows.sql" import squared, sum_over_coordinates, terms, with_coordinates, with_outputs %}
{% set item_keys = "run, query, example, measure, attribute, side" %}

{# The stored queries as attribute-value rows. #}
{% macro query_cells(runs="_knndb.") -%}
    SELECT run, query, name, fold, generate_subscripts(numbers, 1) - 1 AS position,
        unnest(numbers) AS number, unnest(texts) AS value
    FROM {{ runs }}queries
{%- endmacro %}

{# Joins `r`, a run, to `n`, a neighbour, and `e`, that example as it was then. #}
{% macro neighbours_of_runs(runs="_knndb.") -%}
    {{ runs }}runs r
    JOIN {{ runs }}neighbours n ON n.run = r.run
    JOIN _knndb.examples e ON e.dataset = r.dataset AND e.example = n.example AND {{ belongs_to("e", "r.version") }}
{%- endmacro %}

{# A row for each neighbour and attribute, with both values and the columns of the run's measure. #}
{% macro pair_values(runs) -%}
    SELECT r.name AS run, q.name AS query, e.name AS example, a.attribute, a.name AS attribute_name,
        a.type, a.position, a.part_of,
        n.* EXCLUDE (run, query, example), e.target, m.measure, m.form, m.power, m.score_weight, m.in_percent,
        q.number AS query_number, {{ shown("q") }} AS query_value,
        v.number AS example_number, {{ shown("v") }} AS example_value,
    FROM {{ neighbours_of_runs(runs) }}
    JOIN _knndb.attributes a ON a.dataset = r.dataset AND a.version = r.version
    JOIN ({{ query_cells(runs) }}) q ON q.run = n.run AND q.query = n.query AND q.position = a.position
    JOIN {{ runs }}measures m ON m.run = r.run AND m.fold = q.fold
    JOIN _knndb.example_values v ON v.attribute = a.attribute AND v.example = n.example
    {{ with_word("q") }}
    {{ with_word("v") }}
{%- endmacro %}

{# The same, with what is compared of each side's text, tags, location or vector. #}
{% macro with_lists(runs) -%}
    FROM ({{ pair_values(runs) }})
    LEFT JOIN ({{ side_by_side(bags(pair_items(runs), item_keys, with_outputs("distance", runs, "LEFT")), "compared") }})
        USING (run, query, example, attribute)
    LEFT JOIN (
        SELECT run, query, example, part_of AS attribute_name,
            list(query_number ORDER BY position) AS query_parts, list(example_number ORDER BY position) AS example_parts
        FROM ({{ pair_values(runs) }})
        WHERE part_of IS NOT NULL
        GROUP BY ALL
    ) USING (run, query, example, attribute_name)
{%- endmacro %}

{# The items of each text and each cell of tags: a row for the query's, and one for the example's. #}
{% macro pair_items(runs) -%}
    (
        SELECT {{ item_keys }}, type, {{ items_in("type", "value") }} AS items
        FROM (
            SELECT *, unnest(['query', 'example']) AS side, unnest([query_value, example_value]) AS value
            FROM ({{ pair_values(runs) }})
            WHERE type IN ('text', 'tags')
        )
    )
{%- endmacro %}

{# Puts those two rows' `column` into one row again. #}
{% macro side_by_side(sides, column) -%}
    SELECT run, query, example, attribute,
        any_value({{ column }}) FILTER (side = 'query') AS query_{{ column }},
        any_value({{ column }}) FILTER (side = 'example') AS example_{{ column }}
    FROM ({{ sides }})
    GROUP BY ALL
{%- endmacro %}

{# The pairs' values, with the outputs that the attribute's curve in some role has for both values, a row for each axis. #}
{% macro pair_outputs(runs, role, has_lists) -%}
    SELECT pair.*,
        generate_subscripts(query_piece.levels, 1) AS axis,
        unnest({{ outputs("query_piece", "query_number", has_lists and "query_earned") }}) AS query_output,
        unnest({{ outputs("example_piece", "example_number", has_lists and "example_earned") }}) AS example_output
    FROM (
        FROM ({{ pair_values(runs) }})
        {% if has_lists %}
        LEFT JOIN ({{ side_by_side(earned(pair_items(runs), item_keys, with_outputs(role, runs)), "earned") }})
            USING (run, query, example, attribute)
        {% endif %}
    ) pair
    {{ with_piece("query_piece", runs ~ "curves", role, "pair", "query_number") }}
    {{ with_piece("example_piece", runs ~ "curves", role, "pair", "example_number") }}
{%- endmacro %}

{# Each attribute's part in each neighbour's distance. It plans sooner if the run is known not to be learned, or to
   compare no values that are lists. #}
{% macro contributions(runs="_knndb.", is_learned=true, has_lists=true) -%}
    WITH cells AS (
        SELECT pair.*, ma.* EXCLUDE (measure, attribute),
            sqrt(fsum({{ squared("coalesce(of_q.coordinates[1], query_number)") }}) OVER one_pair) AS query_length,
            sqrt(fsum({{ squared("coalesce(of_v.coordinates[1], example_number)") }}) OVER one_pair) AS example_length
        FROM ({{ with_lists(runs) if has_lists else pair_values(runs) }}) pair
        JOIN {{ runs }}measure_attributes ma ON ma.measure = pair.measure AND ma.attribute = pair.attribute
        {{ with_coordinates("of_q", runs ~ "measure_coordinates", "ma", "query_number") }}
        {{ with_coordinates("of_v", runs ~ "measure_coordinates", "ma", "example_number") }}
        WINDOW one_pair AS (PARTITION BY run, query, example)
    ),
    by_attribute AS (
        -- Where an attribute has two local distances, it shows their weighted mean.
        SELECT run, query, example, attribute_name AS attribute, query_value, example_value, distance, form,
            {{ public_number("type", "query_number") }} AS query_number,
            {{ public_number("type", "example_number") }} AS example_number,
            CASE WHEN count(*) = 1 THEN max(local_distance) ELSE fsum(term) / fsum(weight) END AS local_distance,
            fsum(weight) AS weight, fsum(term) AS term,
            max(CASE WHEN kind = 'location' THEN {{ location.along_arc(sum_over_coordinates(squared_apart)) }} END) AS km,
            {% if has_lists %}
            any_value([item FOR item IN query_lists.bag IF list_contains(example_lists.bag, item)]) AS in_common,
            {% else %}
            CAST(NULL AS VARCHAR[]) AS in_common,
            {% endif %}
        FROM ({{ terms("cells", runs ~ "measure_coordinates", runs ~ "curves" if is_learned else none, has_lists) }})
        GROUP BY ALL
        {% if is_learned %}
        UNION ALL BY NAME
        {{ score_terms(runs, has_lists) }}
        {% endif %}
    ),
    parts AS (
        -- Under chebyshev only the largest terms count.
        SELECT *,
            CASE WHEN distance > 0 AND (form <> 'largest' OR {{ d.within("distance", "term") }})
                THEN coalesce(term, 0) ELSE 0 END AS part
        FROM by_attribute
    ),
    shares AS (
        SELECT *, coalesce(part / nullif(fsum(part) OVER (PARTITION BY run, query, example), 0), 0) AS share
        FROM parts
    )
    SELECT run, query, example, attribute, query_value, example_value, local_distance, weight,
        share, share * distance AS contribution, query_number, example_number, in_common, km
    FROM shares
{%- endmacro %}

{# The score as one more attribute. It has a value to show only where it is a single number. #}
{% macro score_terms(runs, has_lists) -%}
    SELECT run, query, example, '{{ score_name }}' AS attribute, distance, form, score_weight AS weight,
        CASE WHEN count(*) = 1 THEN max(query_score) END AS query_number,
        CASE WHEN count(*) = 1 THEN max(example_score) END AS example_number,
        CASE WHEN count(*) = 1 THEN printf('%.3f', max(query_score)) END AS query_value,
        CASE WHEN count(*) = 1 THEN printf('%.3f', max(example_score)) END AS example_value,
        fsum(abs(query_score - example_score)) AS local_distance,
        score_weight * fsum(abs(query_score - example_score)) AS term
    FROM (
        SELECT run, query, example, distance, form, score_weight, axis,
            fsum(query_output) AS query_score, fsum(example_output) AS example_score
        FROM ({{ pair_outputs(runs, "score", has_lists) }})
        GROUP BY ALL
    )
    GROUP BY run, query, example, distance, form, score_weight
{%- endmacro %}

{# What each attribute adds to the score's term. One that brings the two scores closer takes something off. #}
{% macro score_parts(runs="_knndb.", has_lists=true) -%}
    SELECT run, query, example, attribute_name AS attribute,
        CASE WHEN count(*) = 1 THEN max(query_output) END AS query_points,
        CASE WHEN count(*) = 1 THEN max(example_output) END AS example_points,
        fsum(score_weight * direction * (query_output - example_output)) AS contribution
    FROM (
        SELECT *, sign(fsum(query_output - example_output) OVER (PARTITION BY run, query, example, axis)) AS direction
        FROM ({{ pair_outputs(runs, "score", has_lists) }})
    )
    GROUP BY run, query, example, attribute_name
{%- endmacro %}

{# Adjustments in percent multiply, so the whole change is divided in proportion to their logarithms.
   Those that would take a label below 0 are all cut short alike. #}
{% macro adjustments(runs="_knndb.", has_lists=true) -%}
    SELECT run, query, example, attribute_name AS attribute,
        CASE WHEN in_percent AND abs(all_steps) < 1e-8 THEN step * target
            WHEN in_percent OR (adjusted <= 0 AND all_steps < 0) THEN step * (adjusted - target) / all_steps
            ELSE step END AS amount
    FROM (
        SELECT *, query_output - example_output AS step,
            fsum(query_output - example_output) OVER (PARTITION BY run, query, example) AS all_steps
        FROM ({{ pair_outputs(runs, "adjustment", has_lists) }})
    )
{%- endmacro %}
