{# Pairs queries (q) with examples (x) and works out their distances.
   In: `queries`, `points` (the examples, a column for each attribute), and what each pairing needs.
   A pairing is `all`, the `leaves` that a query reached, or examples `paired` with it.
   Out: query, bound, example, label, target, draw, distance. #}
{% from "dialect.sql" import broadcast, computed_once, date, timestamp %}
{% from "distance.sql" import within %}

{# The pairs of all the pairings, each once. With `only_within_bound`, those that can be neighbours. #}
{% macro compared(plan, pairings, only_within_bound=false) -%}
    {% for pairing in pairings %}
    SELECT * FROM ({{ pairs_from(plan, pairing) }})
    {% if only_within_bound %}
    WHERE {{ within("distance", "bound") }}
    {% endif %}
    {{ "UNION" if not loop.last }}
    {% endfor %}
{%- endmacro %}

{% macro pairs_from(plan, pairing) -%}
    SELECT {{ broadcast("q") if pairing == "all" }}
        {% for column in plan.listed %} {{ broadcast(column ~ "_table") }} {% endfor %}
        q.query, q.bound, x.example, x.label, x.target, x.draw, {{ plan.distance }} AS distance
    FROM {{ spelled_out("points", plan.spelled, plan.timestamps) }} x
    {% if pairing == "all" %}
    CROSS JOIN {{ spelled_out("queries", [], plan.timestamps) }} q
    {% elif pairing == "leaves" %}
    JOIN ({{ with_queries("reached", plan) }}) q ON q.leaf = x.leaf
    {% else %}
    JOIN ({{ with_queries("paired", plan) }}) q ON q.example = x.example
    {% endif %}
    {% for column in plan.listed %}
    LEFT JOIN {{ column }}_table
        ON {{ column }}_table.query_code = q.{{ column }} AND {{ column }}_table.example_code = x.{{ column }}
    {% endfor %}
    WHERE {{ plan.filters | join(" AND ") }}
    {{ computed_once() }}
{%- endmacro %}

{# `shortlist` is `reached` (query, leaf) or `paired` (query, example). #}
{% macro with_queries(shortlist, plan) -%}
    SELECT {{ broadcast("asking") }} *
    FROM {{ shortlist }} JOIN {{ spelled_out("queries", [], plan.timestamps) }} asking USING (query)
{%- endmacro %}

{# Adds the columns that some distances and --where need: words in place of codes, ids, and dates. #}
{% macro spelled_out(relation, words, timestamps) -%}
    {% if words or timestamps -%}
    (
        SELECT {% for column in words %} {{ broadcast("points_" ~ column) }} {% endfor %}
            {{ relation }}.*
            {% for column in words %}
            , points_{{ column }}.word AS {{ column }}_word
            {% endfor %}
            {% for column, type in timestamps %}
            , {{ date(column) if type == "date" else timestamp(column) }} AS {{ column }}_time
            {% endfor %}
        FROM {{ relation }}
        {% for column in words %}
        LEFT JOIN points_{{ column }} ON points_{{ column }}.code = {{ relation }}.{{ column }}
        {% endfor %}
    )
    {%- else %}{{ relation }}{% endif %}
{%- endmacro %}
