-- Walks down the tree of boxes, into those whose floor is within a query's bound.
-- In: `queries`, `boxes`. Out: query, leaf, size.
{% from "dialect.sql" import broadcast, computed_once %}
WITH
{% for level in range(top, -1, -1) %}
level_{{ level }} AS (
    SELECT * FROM (
        SELECT {{ broadcast("x") }}
            {% for column in (plan.query_columns if level else ["query", "bound"]) %}q.{{ column }}, {% endfor %}
            x.node, x.size, {{ plan.floor }} AS floor
        {% if loop.first %}
        FROM queries q CROSS JOIN (SELECT * FROM boxes WHERE level = {{ level }}) x
        {% elif level in crowded %}
        -- A join holds its right side in memory, and a batch reaches few of so many boxes.
        FROM (SELECT * FROM boxes WHERE level = {{ level }}) x JOIN level_{{ level + 1 }} q ON x.parent = q.node
        {% else %}
        FROM level_{{ level + 1 }} q JOIN (SELECT * FROM boxes WHERE level = {{ level }}) x ON x.parent = q.node
        {% endif %}
        {{ computed_once() }}
    )
    WHERE floor <= bound * {{ 1 + 10 * tolerance }}
){{ "," if level }}
{% endfor %}
SELECT query, node AS leaf, size FROM level_0
