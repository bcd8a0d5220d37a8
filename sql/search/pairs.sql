{# Pairs queries with examples and works out their distances.
   In: `queries`, `points` (the examples, a column for each attribute), and for each source
     leaves: `reached` (query, leaf)    pairs: `paired` (query, example)    all: nothing more.
   Out: query, bound, example, label, target, draw, distance. The caller's block filters each source. #}
{% from "dialect.sql" import broadcast, computed_once, timestamp %}
{% from "search/columns.sql" import distance %}

{# Adds the columns that edit distances and --where need: words in place of codes, ids, and dates. #}
{% macro spelled_out(relation, words, timestamps) -%}
    {% if words or timestamps -%}
    (
        SELECT
            {% for column in words %} {{ broadcast("points_" ~ column) }} {% endfor %}
            {{ relation }}.*
            {% for column in words %}
            , points_{{ column }}.word AS {{ column }}_word
            {% endfor %}
            {% for column, kind in timestamps %}
            , {{ "CAST(" ~ timestamp(column ~ " * 86400") ~ " AS DATE)" if kind == "date" else timestamp(column) }}
                AS {{ column }}_time
            {% endfor %}
        FROM {{ relation }}
        {% for column in words %}
        LEFT JOIN points_{{ column }} ON points_{{ column }}.code = {{ relation }}.{{ column }}
        {% endfor %}
    )
    {%- else %}{{ relation }}{% endif %}
{%- endmacro %}

{% macro compared(plan, sources) -%}
    {% set asking = spelled_out("queries", [], plan.timestamps) %}
    {% set tables = plan.parts | selectattr("kind", "eq", "table") | map(attribute="columns.0") | list %}
    {% for source in sources %}
    {{ "UNION" if not loop.first }}
    SELECT * FROM (
        SELECT {{ broadcast("q") if source == "all" }}
            {% for column in tables %} {{ broadcast(column ~ "_table") }} {% endfor %}
            q.query, q.bound, x.example, x.label, x.target, x.draw, {{ distance(plan) }} AS distance
        FROM {{ spelled_out("points", plan.spelled, plan.timestamps) }} x
        {% if source == "all" %}
        CROSS JOIN {{ asking }} q
        {% else %}
        {% set listed, key = ("reached", "leaf") if source == "leaves" else ("paired", "example") %}
        JOIN (SELECT {{ broadcast("asking") }} * FROM {{ listed }} JOIN {{ asking }} asking USING (query)) q
            ON q.{{ key }} = x.{{ key }}
        {% endif %}
        {% for column in tables %}
        LEFT JOIN {{ column }}_table
            ON {{ column }}_table.query_code = q.{{ column }} AND {{ column }}_table.example_code = x.{{ column }}
        {% endfor %}
        WHERE TRUE
            {% if plan.labelled_only %} AND x.label IS NOT NULL {% endif %}
            {% if plan.leaves_self_out %} AND x.example <> q.self {% endif %}
            {% if plan.most_copies %} AND x.copy <= {{ plan.most_copies }} {% endif %}
            {% if plan.request.but_class is not none %} AND x.label <> q.but_class {% endif %}
            {% if plan.condition %} AND ({{ plan.condition }}) {% endif %}

        {{ computed_once() }}
    )
    {{ caller() }}
    {% endfor %}
{%- endmacro %}
