{# What --show-sql prints: one search as one SELECT over the public views. knndb/plain_sql fills it in.
   Users' text goes through `literal` or `values`, and never into a comment. #}
{% from "plain/steps.sql" import search, written_out with context %}
/* What `knndb {{ task }}` works out, by comparing each query with every example.
   The scales were fitted to the examples of that moment. 2e0 is the number 2, as a DOUBLE. */
WITH
-- The attributes that count. `formula` names the local distance.
{% if not measure.skip %}
-- Where a value is missing, the local distance is at least `gap`.
{% endif %}
{{ written_out("attributes") }},

{{ written_out("queries") }},

-- The queries as attribute-value rows. A word has the examples' spelling; a level, date or time has a number too.
{{ written_out("query_values") }},

{% include "plain/examples.sql" %}

{% if "coordinates" in tables %}

-- What is compared in a value's place: a number's quantile among the examples, say, or a word's share of each class.
{{ written_out("coordinates") }},
{% endif %}
{% if "curves" in tables %}

-- What was learned, in straight pieces: a value's position in the distance, its points in the score, or its effect
-- on the label. From `low` up to `high`, each output starts at its level and follows its slope.
{{ written_out("curves") }},
{% endif %}
{% if "codes" in tables %}

-- The numbers at which words stand on those curves. Any other word stands at -1.
{{ written_out("codes") }},
{% endif %}
{% if "types" in tables %}

-- The attributes whose values are read as lists.
{{ written_out("types") }},
{% endif %}
{% if "parts" in tables %}

-- The attributes that hold the numbers of a location or a vector.
{{ written_out("parts") }},
{% endif %}
{% if "vocabularies" in tables %}

-- What each word or tag gives: its IDF in the distance, its points in the score, or its effect on the label.
{{ written_out("vocabularies") }},
{% endif %}
{% if "listed" in tables %}

-- Your own distances between words.
{{ written_out("listed") }},
{% endif %}
{% if source == "run" %}

-- The pairs to compare.
allowed AS (
    SELECT query, example FROM main.neighbours WHERE run = {{ literal(run) }}
),
{% elif condition %}

{% include "plain/where.sql" %}

{% endif %}

{{ search(request, only_allowed=source == "run" or condition is not none) }}
{%- if task == "neighbours" %}


SELECT query, rank, example, label, distance
FROM neighbours JOIN (SELECT position, query FROM queries) USING (query)
ORDER BY position, rank, TRY_CAST(example AS DOUBLE), example
{%- else %},

{% include "plain/votes.sql" %}


SELECT query, predictions.{{ "label" if task == "classify" else "estimate" }} AS prediction
FROM queries JOIN {{ "decisions " if policy }}predictions USING (query)
ORDER BY position
{%- endif %}
