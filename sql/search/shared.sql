-- Boxes know only the common values of an attribute, so examples that share a rare one with a query
-- are found by joining on it. Out: query, example.
{% from "dialect.sql" import broadcast %}
{% for column in plan.rare %}
{{ "UNION" if not loop.first }}
SELECT {{ broadcast("q") }} q.query, x.example FROM points x JOIN queries q ON q.{{ column }}_rare = x.{{ column }}
{% endfor %}
