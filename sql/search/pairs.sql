{# Pairs queries with examples and works out their distances.
   In: `queries`, `points` (the examples, a column for each attribute), and for each source
     leaves: `reached` (query, leaf)    pairs: `paired` (query, example)    all: nothing more.
   Out: query, bound, example, label, target, draw, distance. #}
{% from "dialect.sql" import broadcast, computed_once, timestamp %}
{% from "search/columns.sql" import distance %}

{# Adds the columns that edit distances and --where need: words in place of codes, timestamps, ids. #}
{% macro spelled_out(relation, plan) -%}
    {% set spelled = plan.spelled if relation == "points" else [] -%}
    {% if spelled or plan.timestamps -%}
    (
        SELECT {% for column in spelled %}{{ broadcast(relation ~ '_' ~ column) }} {% endfor %}{{ relation }}.*
            {% for column in spelled %}, {{ relation }}_{{ column }}.word AS {{ column }}_word{% endfor %}
            {% for column, kind in plan.timestamps %}, {{ "CAST(" ~ timestamp(column ~ " * 86400") ~ " AS DATE)" if kind == "date" else timestamp(column) }} AS {{ column }}_time{% endfor %}

        FROM {{ relation }}
        {% for column in spelled %}
        LEFT JOIN {{ relation }}_{{ column }} ON {{ relation }}_{{ column }}.code = {{ relation }}.{{ column }}
        {% endfor %}
    )
    {%- else %}{{ relation }}{% endif %}
{%- endmacro %}

{% macro compared(plan, sources) -%}
    {% for source in sources %}
    {{ "UNION" if not loop.first }}
    SELECT * FROM (
        SELECT {{ broadcast("q") if source == "all" }}
            {% for part in plan.parts if part.kind == "table" %}{{ broadcast(part.columns[0] ~ "_table") }} {% endfor %}

            q.query, q.bound, x.example, x.label, x.target, x.draw,
            {{ distance(plan) }} AS distance
        FROM {{ spelled_out("points", plan) }} x
        {% if source == "all" %}
        CROSS JOIN {{ spelled_out("queries", plan) }} q
        {% elif source == "leaves" %}
        JOIN (SELECT {{ broadcast("asking") }} * FROM reached JOIN {{ spelled_out("queries", plan) }} asking USING (query)) q ON q.leaf = x.leaf
        {% else %}
        JOIN (SELECT {{ broadcast("asking") }} * FROM paired JOIN {{ spelled_out("queries", plan) }} asking USING (query)) q ON q.example = x.example
        {% endif %}
        {% for part in plan.parts if part.kind == "table" %}
        {% set column = part.columns[0] %}
        LEFT JOIN {{ column }}_table ON {{ column }}_table.query_code = q.{{ column }} AND {{ column }}_table.example_code = x.{{ column }}
        {% endfor %}
        WHERE TRUE
            {% if plan.labelled_only %} AND x.label IS NOT NULL {% endif %}
            {% if plan.leaves_self_out %} AND x.example <> q.self {% endif %}
            {% if plan.most_copies %} AND x.copy <= {{ plan.most_copies }} {% endif %}
            {% if plan.condition %} AND ({{ plan.condition }}) {% endif %}

        {{ computed_once() }}
    )
    {{ caller() }}
    {% endfor %}
{%- endmacro %}
