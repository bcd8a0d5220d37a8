-- Each dataset as it is now.
{% from "fragments.sql" import comments, folded, public_number, shown, spelled_number, with_word %}
{# Of a dataset on a cluster the file has only a few examples, which would pass for all. #}
{% macro datasets_in_the_file() -%}
    (SELECT dataset, name, version FROM _knndb.datasets JOIN _knndb.versions USING (dataset, version) WHERE staging IS NULL)
{%- endmacro %}
CREATE OR REPLACE VIEW main.datasets AS
SELECT name AS dataset, label, examples, version, parent, created_at AS changed_at, staging
FROM _knndb.datasets JOIN _knndb.versions USING (dataset, version);
{{ comments("datasets", "A row for each dataset.", {
    "dataset": "", "label": "The column that holds the labels, if any.", "examples": "How many examples it has.",
    "version": "Counts its changes, from 1.", "parent": "For prototypes, the dataset that they stand for.",
    "changed_at": "When this version was made, in UTC.",
    "staging": "For a dataset on a cluster, the folder that its examples are under."}) }}

CREATE OR REPLACE VIEW main.attributes AS
SELECT d.name AS dataset, a.name AS attribute, type, compared, position + 1 AS position, distance,
    {{ public_number("type", "coalesce(declared_low, low)") }} AS low,
    {{ public_number("type", "coalesce(declared_high, high)") }} AS high,
    missing, {{ public_number("type", "usual_low") }} AS usual_low, {{ public_number("type", "usual_high") }} AS usual_high,
    part_of
FROM _knndb.datasets d JOIN _knndb.attributes a USING (dataset, version)
WHERE NOT EXISTS (
    FROM _knndb.attributes whole
    WHERE whole.dataset = a.dataset AND whole.version = a.version AND whole.name = a.part_of AND whole.type = 'vector'
);
{{ comments("attributes", "A row for each attribute of each dataset.", {
    "dataset": "", "attribute": "", "type": "numeric, ordinal, nominal, date, datetime, time, text, tags, location or vector.",
    "compared": "False for a column that is only kept, for filters and display.",
    "position": "Its place among the attributes, from 1.",
    "distance": "The local distance chosen for it (overlap, edit, table or cyclic); NULL for that of its type.",
    "low": "The low end of its declared range, or else its least number.",
    "high": "The high end of its declared range, or else its greatest number.",
    "missing": "How many examples lack a value.",
    "usual_low": "Its least number that is not wild.", "usual_high": "Its greatest number that is not wild.",
    "part_of": "For a latitude or a longitude, its location."}) }}

CREATE OR REPLACE VIEW main.examples AS
SELECT d.name AS dataset, e.name AS example, label, target AS label_number, draw
FROM {{ datasets_in_the_file() }} d JOIN _knndb.examples e USING (dataset)
WHERE until IS NULL;
{{ comments("examples", "A row for each example of each dataset that is not on a cluster.", {
    "dataset": "", "example": "", "label": "", "label_number": "",
    "draw": "A fixed number that favours no class. Where ties must be cut, the examples with the lowest stay."}) }}

CREATE OR REPLACE VIEW main.example_values AS
SELECT d.name AS dataset, e.name AS example, a.name AS attribute,
    {{ shown("v") }} AS value, {{ public_number("type", "number") }} AS number
FROM {{ datasets_in_the_file() }} d
JOIN _knndb.attributes a USING (dataset, version)
JOIN _knndb.examples e USING (dataset)
JOIN _knndb.example_values v USING (attribute, example)
{{ with_word("v") }}
WHERE until IS NULL;
{{ comments("example_values", "The examples as attribute-value rows, kept columns included.", {
    "dataset": "", "example": "", "attribute": "", "value": "", "number": ""}) }}

CREATE OR REPLACE VIEW main.weights AS
SELECT d.name AS dataset, s.name AS weight_set, a.name AS attribute, coalesce(weight, 1) AS weight
FROM _knndb.datasets d
JOIN _knndb.weight_sets s USING (dataset)
JOIN _knndb.attributes a USING (dataset, version)
LEFT JOIN _knndb.weights w ON w.dataset = d.dataset AND w.weight_set = s.name
    AND {{ folded("w.attribute") }} = {{ folded("a.name") }}
WHERE compared AND part_of IS NULL;
{{ comments("weights", "A row for each compared attribute in each weight set.", {
    "dataset": "", "weight_set": "The weight set's name.", "attribute": "", "weight": "1 unless it was set or learned."}) }}

CREATE OR REPLACE VIEW main.models AS
SELECT d.name AS dataset, m.name AS model, task, settings, scored_by, score, label, baseline
FROM _knndb.datasets d JOIN _knndb.models m USING (dataset);
{{ comments("models", "The settings that `knndb tune --save` chose.", {
    "dataset": "", "model": "The model's name.", "task": "classify or regress.", "settings": "The search options, as JSON.",
    "scored_by": "The score that it was chosen by.", "score": "Its score in validation, which the choice flatters.",
    "label": "The label that it was tuned for.", "baseline": "The score of always giving one answer."}) }}

CREATE OR REPLACE VIEW main.model_curves AS
WITH knots AS (
    -- A curve is straight between the starts of its pieces. The piece for all that lies below them is left out.
    SELECT d.name AS dataset, m.model, a.name AS attribute, a.type, c.role, c.levels,
        CASE WHEN c.low > {{ missing_number }} THEN c.low END AS number, spelling
    FROM _knndb.datasets d
    JOIN _knndb.attributes a USING (dataset, version)
    JOIN _knndb.measures m USING (dataset)
    JOIN _knndb.curves c USING (measure, attribute)
    LEFT JOIN _knndb.words w ON w.attribute = a.attribute AND w.code = c.low
    WHERE m.model IS NOT NULL AND c.role = 'distance'
        AND (c.low = {{ missing_number }} OR spelling <> '' OR (a.type <> 'nominal' AND abs(c.low) <= 1e100))
)
SELECT dataset, model, attribute, coalesce(spelling, {{ spelled_number("type", "number") }}) AS value,
    levels[1] AS position, {{ public_number("type", "number") }} AS number, levels AS coordinates
FROM knots
ORDER BY dataset, model, attribute, value IS NULL, position;
{{ comments("model_curves", "Where each value stands in the learned distance of a saved model.", {
    "dataset": "", "model": "The model's name.", "attribute": "", "value": "",
    "position": "Its place on the attribute's curve. Numbers between two rows lie on the straight line between them.",
    "number": "", "coordinates": "Its position, and any other coordinates: for being missing, or for many classes."}) }}
