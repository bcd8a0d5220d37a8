-- Each run as it was made, whatever has happened to its dataset since.
{% from "fragments.sql" import comments, public_number, shown, with_word %}
{% from "stored_runs.sql" import adjustments, contributions, neighbours_of_runs, query_cells, score_parts %}
CREATE OR REPLACE VIEW main.runs AS
SELECT r.name AS run, d.name AS dataset, r.version, settings, created_at, task, queries, model, knndb_version, held_out
FROM _knndb.runs r JOIN _knndb.datasets d USING (dataset);
{{ comments("runs", "A row for each stored run.", {
    "run": "", "dataset": "", "version": "The version of the dataset that it searched.",
    "settings": "Its search options, as JSON.", "created_at": "When it was made, in UTC.",
    "task": "classify, regress, neighbours or impute.", "queries": "How many queries it answered.",
    "model": "The saved model that it used, if any.", "knndb_version": "The version of knndb that made it.",
    "held_out": "If `evaluate` made it from the examples themselves, how they were held out."}) }}

CREATE OR REPLACE VIEW main.query_values AS
SELECT r.name AS run, q.name AS query, a.name AS attribute,
    {{ shown("q") }} AS value, {{ public_number("type", "number") }} AS number
FROM _knndb.runs r
JOIN _knndb.attributes a USING (dataset, version)
JOIN ({{ query_cells() }}) q USING (run, position)
{{ with_word("q") }};
{{ comments("query_values", "The queries as attribute-value rows.", {
    "run": "", "query": "", "attribute": "", "value": "", "number": ""}) }}

CREATE OR REPLACE VIEW main.neighbours AS
SELECT r.name AS run, q.name AS query, rank, e.name AS example, coalesce(lent, label) AS label, distance, vote,
    CASE WHEN lent IS NULL THEN e.target ELSE lent_number END AS label_number, adjusted
FROM {{ neighbours_of_runs() }}
JOIN _knndb.queries q ON q.run = n.run AND q.query = n.query;
{{ comments("neighbours", "A row for each neighbour of each query.", {
    "run": "", "query": "", "rank": "1 for the nearest; tied neighbours share a rank.", "example": "",
    "label": "The example's label; in an imputation, its value of the missing attribute.",
    "distance": "Its distance from the query.", "vote": "The weight of its vote; NULL in a run that did not vote.",
    "label_number": "", "adjusted": "Under --adjust, its label as adjusted to the query."}) }}

CREATE OR REPLACE VIEW main.neighbour_values AS
SELECT r.name AS run, q.name AS query, e.name AS example, a.name AS attribute,
    {{ shown("v") }} AS value, {{ public_number("type", "number") }} AS number
FROM {{ neighbours_of_runs() }}
JOIN _knndb.queries q ON q.run = n.run AND q.query = n.query
JOIN _knndb.attributes a ON a.dataset = r.dataset AND a.version = r.version
JOIN _knndb.example_values v ON v.attribute = a.attribute AND v.example = n.example
{{ with_word("v") }};
{{ comments("neighbour_values", "The neighbours as attribute-value rows, kept columns included.", {
    "run": "", "query": "", "example": "", "attribute": "", "value": "", "number": ""}) }}

CREATE OR REPLACE VIEW main.votes AS
SELECT r.name AS run, q.name AS query, label, score, share, probability, expected_cost, threshold, in_labels
FROM _knndb.runs r JOIN _knndb.queries q USING (run) JOIN _knndb.votes USING (run, query);
{{ comments("votes", "A row for each class that a query's neighbours voted for; in a run with probabilities, for every class.", {
    "run": "", "query": "", "label": "The class.", "score": "The sum of its votes.",
    "share": "Its share of all the votes; in fuzzy kNN, the query's membership.",
    "probability": "The chance that the query is of this class.", "expected_cost": "The cost to expect from answering it.",
    "threshold": "Under --coverage, the probability from which it is among the query's labels.",
    "in_labels": "Whether it is."}) }}

CREATE OR REPLACE VIEW main.predictions AS
SELECT r.name AS run, q.name AS query, coalesce(p.label, CAST(estimate AS VARCHAR)) AS prediction,
    confidence, neighbours, nearest, outlier, coalesce(o.label, actual) AS actual, estimate, reason,
    coalesce(o.target, q.target) AS actual_number,
    probability, expected_cost, referred, labels, low, high, added_at AS outcome_at
FROM _knndb.runs r
JOIN _knndb.queries q USING (run)
JOIN _knndb.predictions p USING (run, query)
LEFT JOIN _knndb.outcomes o USING (run, query);
{{ comments("predictions", "A row for each query of a classification or regression, and each gap of an imputation.", {
    "run": "", "query": "", "prediction": "The predicted label, as text.", "confidence": "That label's share of the vote.",
    "neighbours": "How many neighbours the query has.", "nearest": "The least of their distances.",
    "outlier": "True if it has none, or is unlike the examples.", "actual": "The query's own label if it came with one, or else its outcome.",
    "estimate": "In a regression, the prediction as a number.", "reason": "Why it is an outlier.",
    "actual_number": "Its own label as a number, if that is one.", "probability": "The chance that the prediction is right.",
    "expected_cost": "The cost to expect from it.", "referred": "Under --refer, whether a person should decide.",
    "labels": "Under --coverage, the classes that it may be, likeliest first and parted by |.",
    "low": "Under --coverage, the low end of the estimate's range.", "high": "The high end.",
    "outcome_at": "When its outcome was added, in UTC."}) }}

CREATE OR REPLACE VIEW main.contributions AS
{{ contributions() }};
{{ comments("contributions", "Each compared attribute's part in each neighbour's distance, and any (score)'s.", {
    "run": "", "query": "", "example": "", "attribute": "", "query_value": "The query's value.",
    "example_value": "The neighbour's value.", "local_distance": "The distance between the two; NULL if it was skipped.",
    "weight": "The attribute's weight in this run.",
    "share": "Its share of the distance. The shares sum to 1, or are all 0 at distance 0.",
    "contribution": "Its share times the distance.",
    "query_number": "The query's value as a number, as in query_values.",
    "example_number": "The neighbour's value as a number, as in neighbour_values.",
    "in_common": "The tags that both have; or the words, weightiest first.",
    "km": "For a location, the kilometres between the two."}) }}

CREATE OR REPLACE VIEW main.score_parts AS
{{ score_parts() }};
{{ comments("score_parts", "Under the learned metric, the contribution of (score) divided among the attributes.", {
    "run": "", "query": "", "example": "", "attribute": "",
    "query_points": "The points that the query's value earns; NULL for a score of over two classes.",
    "example_points": "The points that the neighbour's value earns.",
    "contribution": "What it adds to the distance; negative if it brings the two scores closer."}) }}

CREATE OR REPLACE VIEW main.adjustments AS
{{ adjustments() }};
{{ comments("adjustments", "Under --adjust, how each attribute moves each neighbour's label.", {
    "run": "", "query": "", "example": "", "attribute": "",
    "amount": "In the label's unit. A neighbour's amounts add up to its adjusted label less its own."}) }}
