-- kNN from any DuckDB client: FROM nearest('cases', MAP {'sex': 'male', 'weight': '70'}, k := 5).
-- It compares the query with every example, straight from the attribute-value rows.
{% import "distance.sql" as d %}
{% from "fragments.sql" import folded, tidied %}
{% from "rows.sql" import squared, terms %}
CREATE OR REPLACE MACRO main.nearest(
    dataset_name, query_values, k := NULL, metric := 'mixed', weights := NULL, radius := NULL, p := 2
) AS TABLE
WITH arguments AS (
    -- The arguments get other names, because a parameter would hide a column of the same name.
    SELECT CAST(k AS BIGINT) AS wanted, lower(metric) AS metric_name, CAST(weights AS VARCHAR) AS set_name,
        CAST(radius AS DOUBLE) AS reach, CAST(p AS DOUBLE) AS minkowski_power
),
chosen AS MATERIALIZED (
    -- One row: the dataset, its measure for the metric, and how its text is read.
    -- Mistakes are raised in columns, not in filters, which DuckDB may apply before the joins.
    SELECT d.dataset, d.version, set_name, reach, m.form, m.average, m.skip,
        CASE WHEN d.dataset IS NULL THEN error('No dataset ' || dataset_name)
            WHEN m.measure IS NULL THEN error('No metric ' || metric_name || ' for this dataset')
            WHEN set_name IS NOT NULL AND s.name IS NULL THEN error('No weight set ' || set_name)
            WHEN wanted NOT BETWEEN 1 AND v.examples THEN error('k must be from 1 to ' || v.examples)
            WHEN reach < 0 OR minkowski_power <= 0 THEN error('radius must not be negative, and p must be above 0')
            ELSE m.measure END AS measure,
        CASE WHEN metric_name IN {{ metrics_with_p }} THEN minkowski_power ELSE m.power END AS power,
        CASE WHEN wanted IS NULL AND reach IS NULL THEN {{ default_k }} ELSE wanted END AS top,
        v.conventions ->> 'case' IS NOT DISTINCT FROM 'keep' AS keep_case,
        CAST(v.conventions -> 'missing_in_text' AS VARCHAR[]) || ['', '?'] AS missing_in_text,
        CAST(v.conventions -> 'missing_in_numbers' AS VARCHAR[]) || ['', '?'] AS missing_in_numbers,
        CAST(v.conventions -> 'missing_by_column' AS MAP(VARCHAR, VARCHAR[])) AS missing_by_column
    FROM arguments
    LEFT JOIN _knndb.datasets d ON d.name = dataset_name
    LEFT JOIN _knndb.versions v USING (dataset, version)
    LEFT JOIN _knndb.measures m ON m.dataset = d.dataset AND m.run IS NULL AND m.metric = metric_name
    LEFT JOIN _knndb.weight_sets s ON s.dataset = d.dataset AND s.name = set_name
),
typed_in AS (
    SELECT CAST(entry.key AS VARCHAR) AS name, trim(CAST(entry.value AS VARCHAR)) AS text,
        {{ tidied("CAST(entry.value AS VARCHAR)") }} AS tidy_text, {{ folded("CAST(entry.value AS VARCHAR)") }} AS folded_text
    FROM (SELECT unnest(map_entries(query_values)) AS entry)
),
matched AS (
    -- Each attribute, with the text that was typed for it.
    SELECT a.attribute, a.name, a.type, typed_in.name AS typed_name, text,
        CASE WHEN keep_case THEN tidy_text ELSE folded_text END AS word_key,
        list_concat(
            CASE WHEN a.type = 'nominal' THEN missing_in_text ELSE missing_in_numbers END, missing_by_column[a.name]
        ) AS gaps,
        list_contains(gaps, folded_text)
            OR (a.type = 'numeric' AND list_contains(TRY_CAST(gaps AS DOUBLE[]), TRY_CAST(text AS DOUBLE))) IS TRUE
            AS is_gap
    FROM chosen
    JOIN _knndb.attributes a USING (dataset, version)
    FULL JOIN typed_in ON {{ folded("typed_in.name") }} = {{ folded("a.name") }}
),
query_cells AS MATERIALIZED (
    -- The query as attribute-value rows. A word that the dataset lacks has the number -1.
    SELECT matched.attribute, name, CASE WHEN code IS NOT NULL OR NOT is_gap THEN text END AS query_value,
        CASE WHEN matched.attribute IS NULL THEN error('No attribute ' || typed_name)
            WHEN code IS NOT NULL THEN code
            WHEN is_gap OR text IS NULL THEN NULL
            WHEN type = 'nominal' THEN -1
            WHEN type = 'ordinal' THEN error('No level ' || text || ' in ' || name)
            WHEN type = 'numeric' AND NOT isfinite(CAST(text AS DOUBLE)) THEN error(name || ' must be a finite number')
            WHEN type = 'numeric' THEN CAST(text AS DOUBLE)
            WHEN regexp_matches(text, ':.*[+-]') THEN error('Give ' || name || ' in UTC, without an offset')
            WHEN type = 'time' THEN epoch(CAST(text AS TIME))
            ELSE epoch(CAST(text AS TIMESTAMP)) / CASE WHEN type = 'date' THEN 86400 ELSE 1 END
        END AS query_number
    FROM matched
    LEFT JOIN (
        SELECT attribute, arg_min(code, (spelling <> text, code)) AS code
        FROM _knndb.words JOIN matched USING (attribute)
        WHERE (folded = word_key OR spelling = text) AND spelling <> ''
        GROUP BY attribute
    ) w ON w.attribute = matched.attribute
),
weighted AS MATERIALIZED (
    -- Each attribute that counts, with its local distance's parameters and the query's value.
    SELECT ma.* REPLACE (
            CASE WHEN ma.weight = 0 THEN error('cosine compares numbers only; give weight 0 to ' || name)
                ELSE coalesce(w.weight, 1) END AS weight,
            CASE WHEN form = 'cosine' THEN 1 / sqrt(favg(coalesce(w.weight, 1)) OVER ()) ELSE gap END AS gap
        ),
        chosen.form, chosen.power, query_number, query_value
    FROM chosen
    JOIN _knndb.measure_attributes ma USING (measure)
    JOIN (FROM query_cells OFFSET 0) query_cells USING (attribute)
    LEFT JOIN _knndb.weights w ON w.dataset = chosen.dataset AND w.weight_set = set_name
        AND {{ folded("w.attribute") }} = {{ folded("name") }}
    WHERE coalesce(w.weight, 1) > 0
),
vector_lengths AS (
    SELECT example, sqrt(fsum({{ squared("query_number") }})) AS query_length,
        sqrt(fsum({{ squared("number") }})) AS example_length
    FROM weighted JOIN _knndb.example_values USING (attribute)
    WHERE form = 'cosine'
    GROUP BY example
),
cells AS (
    SELECT weighted.*, example, number AS example_number, query_length, example_length
    FROM weighted JOIN _knndb.example_values USING (attribute) LEFT JOIN vector_lengths USING (example)
),
totals AS (
    SELECT example, fsum(term) AS total, max(term) AS largest, fsum(weight) AS all_weight,
        fsum(weight) FILTER (term IS NOT NULL) AS weight_used,
        CAST(coalesce(max(query_length), 0) = 0 AS INTEGER) AS query_is_zero,
        CAST(coalesce(max(example_length), 0) = 0 AS INTEGER) AS example_is_zero
    FROM ({{ terms("cells") }})
    GROUP BY example
),
distances AS (
    SELECT 0 AS query, example, name, label, draw, top, reach,
        CASE WHEN average THEN 1 ELSE all_weight END AS scaled_up_to,
        CASE form
            WHEN 'largest' THEN largest
            WHEN 'cosine' THEN {{ d.cosine("total", "query_is_zero", "example_is_zero") }}
            ELSE {{ d.finish("total", d.skipping_divisor("weight_used", "scaled_up_to"), "power") }}
        END AS distance
    FROM chosen JOIN _knndb.examples USING (dataset) JOIN totals USING (example)
    WHERE until IS NULL AND EXISTS (FROM weighted WHERE query_number IS NOT NULL)
),
candidates AS (
    FROM distances WHERE {{ d.within("distance", "coalesce(reach, distance)") }}
)
SELECT CAST(rank AS INTEGER) AS rank, name AS example, label, distance
FROM ({{ d.ranked("candidates") }})
WHERE top IS NULL OR (rank <= top AND place <= top + {{ extra_ties }})
ORDER BY rank, TRY_CAST(name AS DOUBLE), name;
COMMENT ON MACRO TABLE main.nearest IS 'The neighbours of one query: rank, example, label, distance.';
