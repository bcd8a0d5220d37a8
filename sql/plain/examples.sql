{# Where the examples come from. Out: `examples` (example, label, target, draw), `example_values`. #}
{% from "plain/steps.sql" import written_out with context %}
{% if source == "prototypes" %}
-- The {{ settings.prototypes }} of each class stands for its examples.
{{ written_out("examples") }},

{{ written_out("example_values") }},
{%- else %}
{% if source == "run" %}
-- The dataset has changed since the run, and the views no longer show all that it searched. So each query is compared
-- only with the neighbours that the run stored, as they were then.
examples AS (
    SELECT DISTINCT example, label, label_number AS target, 0 AS draw
    FROM main.neighbours
    WHERE run = {{ literal(run) }}
),
{% else %}
-- The examples. `target` is the label as a number, and `draw` decides among ties that must be cut.
examples AS (
    SELECT example, label, label_number AS target, draw
    FROM main.examples
    WHERE dataset = {{ literal(dataset) }}{% if request.labelled_only %} AND label IS NOT NULL{% endif +%}
),
{% endif %}
{% if "spellings" in tables %}

-- Other ways in which examples spell a word, such as in another letter case.
{{ written_out("spellings") }},
{% endif %}

example_values AS (
    {% if "spellings" in tables %}
    SELECT example, attribute, coalesce(usual, value) AS value, number
    {% else %}
    SELECT example, attribute, value, number
    {% endif %}
    {% if source == "run" %}
    FROM (SELECT DISTINCT example, attribute, value, number FROM main.neighbour_values WHERE run = {{ literal(run) }})
    {% else %}
    FROM (FROM main.example_values WHERE dataset = {{ literal(dataset) }})
    {% endif %}
    SEMI JOIN examples USING (example)
    {% if "spellings" in tables %}
    LEFT JOIN spellings USING (attribute, value)
    {% endif %}
),
{%- endif %}
