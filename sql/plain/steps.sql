{# The search itself, as steps of a WITH. In `formulas`, the distances' own macros have written each expression. #}
{% from "distance.sql" import ranked, within %}
{% from "plain/learned.sql" import learned_points, on_curves with context %}
{% from "plain/lists.sql" import as_lists with context %}
{% set is_learned = settings.learns_distance and "curves" in tables %}
{% set is_cosine = measure.form == "cosine" %}
{% set has_points = is_learned or is_cosine or "coordinates" in tables %}

{# One of `tables`, as VALUES. #}
{% macro written_out(name) -%}
{{ name }} ({{ tables[name].column_names | join(", ") }}) AS (
    {{ values(tables[name]) | indent }}
)
{%- endmacro %}

{# In: `attributes`, `query_values`, `examples`, `example_values`. Out: `asked`, `neighbours`. #}
{% macro search(request, only_allowed=false, leaves_out=false) -%}
-- A query with no known value has no neighbours.
asked AS (
    SELECT query, count(value) = 0 AS is_blank
    FROM query_values SEMI JOIN attributes USING (attribute)
    GROUP BY query
),
{% if "types" in tables %}

{{ as_lists("query") }},
{{ as_lists("example") }},
{% endif %}
{% if "curves" in tables %}

{{ on_curves("query") }},
{{ on_curves("example") }},
{% endif %}
{% if is_learned %}

{{ learned_points("query") }},
{{ learned_points("example") }},
{% elif has_points %}

{{ points("query") }},
{{ points("example") }},
{% endif %}

-- How far each query (q) is from each example (x) in each attribute.
local_distances AS (
    SELECT q.query, x.example, attribute, weight,
        {% if is_cosine %}
        q.is_zero AS query_is_zero, x.is_zero AS example_is_zero,
        {% endif %}
        CASE formula
            {% for name, formula in formulas.local_distances.items() %}
            WHEN {{ literal(name) }} THEN {{ formula | indent(8) }}
            {% endfor %}
        END AS if_known,
        {% if measure.skip %}
        if_known AS local_distance  -- NULL where a value is missing, which skips the attribute
        {% else %}
        coalesce(if_known, {{ formulas.gap }}) AS local_distance
        {% endif %}
    FROM attributes
    JOIN {{ "query_points" if has_points else "query_values" }} q USING (attribute)
    JOIN {{ "example_points" if has_points else "example_values" }} x USING (attribute)
    {% if "types" in tables %}
    LEFT JOIN (SELECT query, attribute, lists AS q_lists FROM query_lists) USING (query, attribute)
    LEFT JOIN (SELECT example, attribute, lists AS x_lists FROM example_lists) USING (example, attribute)
    {% endif %}
    {% if only_allowed %}
    SEMI JOIN allowed USING (query, example)
    {% endif %}
    {% if "listed" in tables %}
    LEFT JOIN listed ON listed.attribute = q.attribute AND query_word = q.value AND example_word = x.value
    {% endif %}
    WHERE q.query IN (SELECT query FROM asked WHERE NOT is_blank)
    {% if leaves_out %}
        AND x.example <> q.query
    {% endif %}
),

-- The metric {{ measure.metric }}: each attribute has a term, and a pair's terms make its distance.
terms AS (
    SELECT *, {{ formulas.term }} AS term FROM local_distances
),
distances AS (
    SELECT query, example, {{ formulas.distance }} AS distance
    FROM terms
    GROUP BY query, example
),

candidates AS (
    FROM distances JOIN examples USING (example)
    {% if request.radius is not none %}
    WHERE {{ within("distance", request.radius) }}
    {% elif measure.skip %}
    WHERE distance IS NOT NULL  -- a pair with nothing in common has none
    {% endif %}
),

-- A rank is one more than the number of nearer examples. Distances within a relative {{ tolerance }} are tied, so
-- their logarithms are compared. `place` puts the ties in the order of the draw.
ranked AS (
    {{ ranked("candidates") | trim }}
),

{% if not request.k %}
-- Every example within the radius is a neighbour.
{% elif request.most > request.k %}
-- The nearest {{ request.k }}, and up to {{ request.most - request.k }} more that tie with the last of them.
{% else %}
-- The nearest {{ request.k }}, with ties cut.
{% endif %}
neighbours AS (
    SELECT query, rank, example, label, target, distance
    FROM ranked
    {% if request.k %}
    WHERE rank <= {{ request.k }} AND place <= {{ request.most }}
    {% endif %}
)
{%- endmacro %}

{# Adds to the values of queries or examples what is compared in their place. #}
{% macro points(owner) -%}
{% if is_cosine %}
-- Each {{ owner }} as a vector of length 1.
{% else %}
-- Each {{ owner }}'s values, with their coordinates.
{% endif %}
{{ owner }}_points AS (
    SELECT v.*,
        {% if "coordinates" in tables %}
        c.coordinates,
        {% endif %}
        {% if is_cosine %}
        {{ "coalesce(c.coordinates[1], v.number)" if "coordinates" in tables else "v.number" }} AS coordinate,
        coalesce(sqrt(fsum(weight * pow(coordinate / scale, 2)) OVER (PARTITION BY {{ owner }})), 0) AS length,
        coordinate / coalesce(nullif(length, 0), 1) AS unit,
        CAST(length = 0 AS INTEGER) AS is_zero,
        {% endif %}
    FROM {{ owner }}_values v
    JOIN attributes USING (attribute)
    {% if "coordinates" in tables %}
    LEFT JOIN coordinates c ON c.attribute = v.attribute
        AND c.number IS NOT DISTINCT FROM v.number
        AND c.word IS NOT DISTINCT FROM CASE WHEN v.number IS NULL THEN v.value END
    {% endif %}
)
{%- endmacro %}
