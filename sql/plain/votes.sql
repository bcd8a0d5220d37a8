{# From `neighbours` to `predictions`, by the very files that the commands run. #}
{% from "plain/steps.sql" import search, written_out with context %}
{% from "plain/learned.sql" import effects with context %}
{% set leaves_out = false %}
{% set some_lack_neighbours = true %}
{% macro step(name, file) -%}
{{ name }} AS (
    {% filter trim | indent(first=true) %}{% include file %}{% endfilter +%}
)
{%- endmacro %}
{% if task == "classify" and "classes" in tables %}
-- How many examples each class had at the time of the run.
{{ written_out("classes") }},

{% elif task == "classify" %}
classes AS (
    SELECT label, count(*) AS size
    FROM main.examples
    WHERE dataset = {{ literal(dataset) }} AND label IS NOT NULL
    GROUP BY label
),

{% endif %}
{% if settings.adjust %}
{{ effects("query") }},
{{ effects("example") }},

{{ step("adjusted_neighbours", "vote/adjusted.sql") }},

{% set voters = "adjusted_neighbours neighbours" %}
{% endif %}
{% if schema.conventions.example_weight is none %}
{{ step("ballots", "vote/ballots.sql") }},
{% else %}
{{ step("unweighted_ballots", "vote/ballots.sql") }},

example_weights AS (
    SELECT example, number AS weight FROM example_values WHERE attribute = {{ literal(schema.conventions.example_weight) }}
),
{{ step("ballots", "vote/weighted.sql") }},
{% endif %}

{% if settings.memberships == "keller" %}
-- A neighbour's memberships come from its own neighbours, so the search is made again with the neighbours as queries.
members AS (
    SELECT DISTINCT example AS query, example, label FROM neighbours
),
memberships AS (
    WITH query_values AS (
        SELECT query, attribute, value, number FROM members JOIN example_values USING (example)
    ),

    {{ search(members_request, leaves_out=true) | indent }},

    {{ step("own_memberships", "vote/memberships.sql") | indent }}
    FROM own_memberships
),

{% endif %}
{% if task == "classify" %}
{{ step("scores", "vote/scores.sql") }},

{{ step("predictions", "vote/classify.sql") }}
{%- if policy %},

-- What calibration found for each class, and what it costs to get a case of it wrong.
{{ written_out("class_terms") }},
{% if "surcharges" in tables %}

-- What some answers cost beyond that.
{{ written_out("surcharges") }},
{% endif %}

{{ step("chances", "decide/chances.sql") }},

{{ step("decisions", "decide/classify.sql") }}
{%- endif %}
{%- else %}
{{ step("predictions", "vote/regress.sql") }}
{%- endif %}
