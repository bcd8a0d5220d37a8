{# The pairs that meet --where. The names of the columns are those that knndb/search/condition.py gives them. #}
{% from "dialect.sql" import date, timestamp %}
{% macro pivoted(owner) %}
        SELECT {{ owner }},
        {% for slot in condition.slots | sort %}
            {% set name = literal(schema.attributes[slot].name) %}
            {% if slot in condition.spelled %}
            max(value) FILTER (attribute = {{ name }}) AS a{{ slot }}_word,
            {% else %}
            max(number) FILTER (attribute = {{ name }}) AS a{{ slot }},
            {% endif %}
        {% endfor %}
        FROM {{ owner }}_values
        GROUP BY {{ owner }}
{%- endmacro %}
{% macro times() %}
    {% for slot, type in condition.timestamps | dictsort %}
        {{ date("a" ~ slot) if type == "date" else timestamp("a" ~ slot) }} AS a{{ slot }}_time,
    {% endfor %}
{% endmacro %}
-- What --where reads of each query and each example, a column for each attribute.
query_columns AS (
    SELECT *,
{{ times() }}    FROM queries JOIN (
{{ pivoted("query") }}
    ) USING (query)
),
example_columns AS (
    SELECT *,
    {% if condition.uses_ids %}
        CAST(example AS {{ "BIGINT" if ids_are_numbers else "VARCHAR" }}) AS example_word,
    {% endif %}
{{ times() }}    FROM examples JOIN (
{{ pivoted("example") }}
    ) USING (example)
),

-- The pairs that meet the condition.
allowed AS (
    SELECT q.query, x.example
    FROM query_columns q CROSS JOIN example_columns x
    WHERE ({{ condition.sql }})
),
