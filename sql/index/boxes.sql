-- The box around each leaf of some points, and around each group of leaves above it.
-- In: the points, `ancestry` (leaf, level, node, parent), and any boxes to be widened by them.
-- Out: a row for each node of `ancestry` that has points.
{% set watched = layout.boxed + layout.common | list %}
WITH leaves AS (
    SELECT leaf, count(*) AS examples,
        count(*) FILTER (copy <= {{ extra_ties }}) AS size  -- without the copies that a top-k search passes over
        {% for column in layout.boxed %}
        , min({{ column }}) AS {{ column }}_low, max({{ column }}) AS {{ column }}_high
        {% endfor %}
        {% for column in watched %}
        , count({{ column }}) < count(*) AS {{ column }}_gaps
        {% endfor %}
        {% for bits in layout.bit_columns %}
        , bit_and({{ bits }}) AS {{ bits }}
        {% endfor %}
    FROM {{ points }}
    GROUP BY leaf
),
contents AS (
    FROM leaves JOIN ancestry USING (leaf)
    {% if widened %}
    UNION ALL BY NAME
    SELECT *
        {% for column in layout.boxed %}
        , {{ column }} - {{ column }}_reach AS {{ column }}_low, {{ column }} + {{ column }}_reach AS {{ column }}_high
        {% endfor %}
    FROM {{ widened }} SEMI JOIN ancestry USING (level, node)
    {% endif %}
)
SELECT level, node, parent, CAST(sum(examples) AS BIGINT) AS examples, CAST(sum(size) AS BIGINT) AS size
    {% for column in layout.boxed %}
    -- The middle, and how far the box reaches from it, rounded outwards.
    , (min({{ column }}_low) + max({{ column }}_high)) / 2 AS {{ column }}
    , (max({{ column }}_high) - min({{ column }}_low)) * 0.500000000001e0
        + abs(min({{ column }}_low) + max({{ column }}_high)) * 2e-16 AS {{ column }}_reach
    {% endfor %}
    {% for column in watched %}
    , bool_or({{ column }}_gaps) AS {{ column }}_gaps
    {% endfor %}
    {% for bits in layout.bit_columns %}
    , bit_and({{ bits }}) AS {{ bits }}
    {% endfor %}
FROM contents
GROUP BY level, node, parent
ORDER BY level, node
