-- The box around each leaf of examples, and around each group of leaves above it.
-- In: `points`, and `ancestry` (leaf, level, node, parent). Out: a row for each node of each level.
WITH leaves AS (
    SELECT leaf, count(*) AS examples, count(*) FILTER (copy <= {{ extra_ties }}) AS size
        {% for column in boxed %}, min({{ column }}) AS {{ column }}_low, max({{ column }}) AS {{ column }}_high{% endfor %}
        {% for column in watched %}, count({{ column }}) < count(*) AS {{ column }}_gaps{% endfor %}
        {% for word in words %}, bit_and({{ word }}) AS {{ word }}{% endfor %}

    FROM {{ points }}
    GROUP BY leaf
)
SELECT level, node, parent, CAST(sum(examples) AS BIGINT) AS examples,
    CAST(sum(size) AS BIGINT) AS size  -- without the copies that a top-k search passes over
    {% for column in boxed %}
    {% set low, high = "min(" ~ column ~ "_low)", "max(" ~ column ~ "_high)" %}
    -- The middle, and how far the box reaches from it, rounded outwards.
    , ({{ low }} + {{ high }}) / 2 AS {{ column }}
    , ({{ high }} - {{ low }}) * 0.500000000001e0 + abs({{ low }} + {{ high }}) * 2e-16 AS {{ column }}_reach
    {% endfor %}
    {% for column in watched %}, bool_or({{ column }}_gaps) AS {{ column }}_gaps{% endfor %}
    {% for word in words %}, bit_and({{ word }}) AS {{ word }}{% endfor %}

FROM leaves JOIN ancestry USING (leaf)
GROUP BY level, node, parent
ORDER BY level, node
