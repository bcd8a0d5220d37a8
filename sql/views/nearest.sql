-- kNN from any DuckDB client: FROM nearest('cases', MAP {'sex': 'male', 'weight': '70'}, k := 5).
-- It compares the query with every example, straight from the attribute-value rows.
{% import "distance.sql" as d %}
{% from "curves.sql" import outputs, with_piece %}
{% from "fragments.sql" import folded, has_codes, tidied %}
{% from "items.sql" import bags, earned, items_in %}
{% from "rows.sql" import squared, terms, with_coordinates, with_outputs %}
CREATE OR REPLACE MACRO main.nearest(
    dataset_name, query_values, k := NULL, metric := NULL, weights := NULL, radius := NULL, p := 2, model := NULL
) AS TABLE
WITH arguments AS (
    -- The arguments get other names, because a parameter would hide a column of the same name.
    SELECT CAST(k AS BIGINT) AS wanted, lower(CAST(metric AS VARCHAR)) AS metric_name,
        CAST(weights AS VARCHAR) AS set_name, CAST(model AS VARCHAR) AS model_name,
        CAST(radius AS DOUBLE) AS reach, CAST(p AS DOUBLE) AS minkowski_power
),
chosen AS MATERIALIZED (
    -- One row: the dataset, its measure for the metric or the model, and how its text is read.
    -- Mistakes are raised in columns, not in filters, which DuckDB may apply before the joins.
    SELECT d.dataset, d.version, set_name, reach, m.form, m.average, m.skip, m.score_weight,
        model_name IS NOT NULL AS has_own_weights,
        CASE WHEN d.dataset IS NULL THEN error('No dataset ' || dataset_name)
            WHEN v.staging IS NOT NULL THEN error('nearest cannot search ' || dataset_name || ', which is on a cluster')
            WHEN model_name IS NOT NULL AND saved.name IS NULL THEN error('No model ' || model_name)
            WHEN model_name IS NOT NULL AND coalesce(metric_name, set_name) IS NOT NULL
                THEN error('A model has its own metric and weights')
            WHEN (saved.settings ->> 'where') IS NOT NULL THEN error('nearest cannot apply the condition of ' || model_name)
            WHEN model_name IS NOT NULL AND m.measure IS NULL THEN error('Tune ' || model_name || ' again to use it here')
            WHEN metric_name = 'learned' THEN error('A learned distance needs a model: give model := its name')
            WHEN m.measure IS NULL THEN error('No metric ' || metric_name || ' for this dataset')
            WHEN set_name IS NOT NULL AND s.name IS NULL THEN error('No weight set ' || set_name)
            WHEN wanted NOT BETWEEN 1 AND v.examples THEN error('k must be from 1 to ' || v.examples)
            WHEN reach < 0 OR minkowski_power <= 0 THEN error('radius must not be negative, and p must be above 0')
            ELSE m.measure END AS measure,
        CASE WHEN metric_name IN {{ metrics_with_p }} THEN minkowski_power ELSE m.power END AS power,
        coalesce(wanted, CAST(saved.settings ->> 'k' AS BIGINT), CASE WHEN reach IS NULL THEN {{ default_k }} END) AS top,
        CASE WHEN (saved.settings ->> 'ties') = 'cut' THEN 0 ELSE {{ extra_ties }} END AS extra_ties,
        v.conventions ->> 'case' IS NOT DISTINCT FROM 'keep' AS keep_case,
        CAST(v.conventions -> 'missing_in_text' AS VARCHAR[]) || ['', '?'] AS missing_in_text,
        CAST(v.conventions -> 'missing_in_numbers' AS VARCHAR[]) || ['', '?'] AS missing_in_numbers,
        CAST(v.conventions -> 'missing_by_column' AS MAP(VARCHAR, VARCHAR[])) AS missing_by_column
    FROM arguments
    LEFT JOIN _knndb.datasets d ON d.name = dataset_name
    LEFT JOIN _knndb.versions v USING (dataset, version)
    LEFT JOIN _knndb.models saved ON saved.dataset = d.dataset AND saved.name = model_name
    LEFT JOIN _knndb.measures m ON m.dataset = d.dataset AND m.run IS NULL AND m.model IS NOT DISTINCT FROM model_name
        AND (model_name IS NOT NULL OR m.metric = coalesce(metric_name, 'mixed'))
    LEFT JOIN _knndb.weight_sets s ON s.dataset = d.dataset AND s.name = set_name
),
entries AS (
    -- A location or a vector may be typed as one list, which stands for an entry for each of its parts.
    SELECT coalesce(part.name, typed_name) AS name,
        CASE WHEN part.name IS NULL THEN typed_text
            WHEN len(numbers) = whole.parts THEN numbers[part.position - whole.position]
            WHEN trim(typed_text) <> '' THEN error(whole.name || ' needs ' || whole.parts || ' numbers') END AS written
    FROM (
        SELECT CAST(entry.key AS VARCHAR) AS typed_name, CAST(entry.value AS VARCHAR) AS typed_text,
            regexp_split_to_array(trim(typed_text, '[]() '), '[,;\s]+') AS numbers
        FROM (SELECT unnest(map_entries(query_values)) AS entry)
    )
    LEFT JOIN (SELECT a.* FROM chosen JOIN _knndb.attributes a USING (dataset, version) WHERE parts > 0) whole
        ON {{ folded("whole.name") }} = {{ folded("typed_name") }}
    LEFT JOIN _knndb.attributes part
        ON part.dataset = whole.dataset AND part.version = whole.version AND part.part_of = whole.name
),
typed_in AS (
    SELECT name, trim(written) AS text, {{ tidied("written") }} AS tidy_text, {{ folded("written") }} AS folded_text
    FROM entries
),
matched AS (
    -- Each attribute, with the text that was typed for it.
    SELECT a.attribute, a.name, a.type, a.position, a.parts, a.part_of, typed_in.name AS typed_name, text,
        CASE WHEN keep_case THEN tidy_text ELSE folded_text END AS word_key,
        list_concat(
            CASE WHEN {{ has_codes("a.type") }} THEN missing_in_text ELSE missing_in_numbers END, missing_by_column[a.name]
        ) AS gaps,
        list_contains(gaps, folded_text)
            OR (a.type = 'numeric' AND list_contains(TRY_CAST(gaps AS DOUBLE[]), TRY_CAST(text AS DOUBLE))) IS TRUE
            AS is_gap
    FROM chosen
    JOIN _knndb.attributes a USING (dataset, version)
    FULL JOIN typed_in ON {{ folded("typed_in.name") }} = {{ folded("a.name") }}
),
typed_cells AS MATERIALIZED (
    -- The query as attribute-value rows. A word that the dataset lacks has the number -1.
    SELECT matched.attribute, name, type, position, parts, part_of,
        CASE WHEN code IS NOT NULL OR NOT is_gap THEN text END AS query_value,
        CASE WHEN matched.attribute IS NULL THEN error('No attribute ' || typed_name)
            WHEN code IS NOT NULL THEN code
            WHEN is_gap OR text IS NULL THEN NULL
            WHEN {{ has_codes("type") }} THEN -1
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
query_cells AS MATERIALIZED (
    -- A location or a vector is known if all its parts are.
    SELECT cell.* REPLACE (
            CASE WHEN type = 'location' AND abs(query_parts[1]) > 90
                    THEN error('The latitude of ' || name || ' is over 90. Were latitude and longitude swapped?')
                WHEN list_count(query_parts) = parts THEN 0 ELSE query_number END AS query_number
        ),
        query_parts
    FROM typed_cells cell
    LEFT JOIN (SELECT part_of AS name, list(query_number ORDER BY position) AS query_parts FROM typed_cells GROUP BY ALL)
        USING (name)
),
weighted AS MATERIALIZED (
    -- Each attribute that counts, with its local distance's parameters and the query's value.
    SELECT ma.* REPLACE (
            CASE WHEN has_own_weights THEN ma.weight
                WHEN ma.weight = 0 THEN error('cosine compares numbers only; give weight 0 to ' || name)
                ELSE coalesce(w.weight, 1) END AS weight,
            CASE WHEN form = 'cosine' AND NOT has_own_weights THEN 1 / sqrt(favg(coalesce(w.weight, 1)) OVER ())
                ELSE gap END AS gap
        ),
        chosen.form, chosen.power, query_number, query_value, query_parts
    FROM chosen
    JOIN _knndb.measure_attributes ma USING (measure)
    JOIN (FROM query_cells OFFSET 0) query_cells USING (attribute)
    LEFT JOIN _knndb.weights w ON w.dataset = chosen.dataset AND w.weight_set = set_name
        AND {{ folded("w.attribute") }} = {{ folded("coalesce(part_of, name)") }}
    WHERE CASE WHEN has_own_weights THEN ma.weight ELSE coalesce(w.weight, 1) END > 0
),
quantiles AS (
    -- Under --scale rank, a number's quantile is its mean position among the examples, from 0 to 1.
    SELECT measure, attribute, number, query_number,
        (sum(count(*)) OVER (PARTITION BY attribute ORDER BY number) - (count(*) + 1) / 2)
            / greatest(sum(count(*)) OVER (PARTITION BY attribute) - 1, 1) AS quantile
    FROM (FROM weighted WHERE kind = 'rank')
    JOIN _knndb.example_values USING (attribute)
    SEMI JOIN (SELECT example FROM chosen JOIN _knndb.examples USING (dataset) WHERE until IS NULL) USING (example)
    WHERE number IS NOT NULL
    GROUP BY measure, attribute, number, query_number
),
around_query AS (
    SELECT measure, attribute, query_number,
        max({'number': number, 'quantile': quantile}) FILTER (number <= query_number) AS below,
        min({'number': number, 'quantile': quantile}) FILTER (number >= query_number) AS above
    FROM quantiles
    GROUP BY ALL
),
placed AS MATERIALIZED (
    SELECT measure, attribute, number, coordinates FROM _knndb.measure_coordinates SEMI JOIN chosen USING (measure)
    UNION ALL
    SELECT measure, attribute, number, [quantile] FROM quantiles WHERE number IS DISTINCT FROM query_number
    UNION ALL
    SELECT measure, attribute, query_number, [coalesce(
        below.quantile + (above.quantile - below.quantile)
            * (query_number - below.number) / nullif(above.number - below.number, 0),
        below.quantile, above.quantile
    )]
    FROM around_query
),
vector_lengths AS (
    SELECT example, sqrt(fsum({{ squared("coalesce(of_query.coordinates[1], query_number)") }})) AS query_length,
        sqrt(fsum({{ squared("coalesce(of_example.coordinates[1], v.number)") }})) AS example_length
    FROM weighted JOIN _knndb.example_values v USING (attribute)
    {{ with_coordinates("of_query", "placed", "weighted", "query_number") }}
    {{ with_coordinates("of_example", "placed", "weighted", "v.number") }}
    WHERE form = 'cosine'
    GROUP BY example
),
all_items AS MATERIALIZED (
    -- Each text or cell of tags, by its code. The query's own has the code -1.
    SELECT measure, attribute, code, type, {{ items_in("type", "spelling") }} AS items
    FROM chosen, (
        SELECT attribute, type, code, spelling FROM query_cells JOIN _knndb.words USING (attribute)
        UNION ALL
        SELECT attribute, type, -1, query_value FROM query_cells
    )
    WHERE type IN ('text', 'tags')
),
bags AS MATERIALIZED (
    {{ bags("all_items", "measure, attribute, code", with_outputs("distance", "_knndb.", "LEFT")) }}
),
earnings AS MATERIALIZED (
    {{ earned("all_items", "measure, attribute, code", with_outputs("score", "_knndb.")) }}
),
compounds AS (
    SELECT whole.attribute, example, list(number ORDER BY part.position) AS example_parts
    FROM (FROM query_cells SEMI JOIN weighted USING (attribute)) whole
    JOIN query_cells part ON part.part_of = whole.name
    JOIN _knndb.example_values v ON v.attribute = part.attribute
    GROUP BY ALL
),
cells AS (
    SELECT weighted.*, example, number AS example_number, query_compared, example_compared, example_parts,
        query_length, example_length
    FROM weighted
    LEFT JOIN (SELECT attribute, compared AS query_compared FROM bags WHERE code = -1) USING (attribute)
    JOIN _knndb.example_values USING (attribute)
    LEFT JOIN (SELECT attribute, code AS number, compared AS example_compared FROM bags) USING (attribute, number)
    LEFT JOIN compounds USING (attribute, example)
    LEFT JOIN vector_lengths USING (example)
),
totals AS (
    SELECT example, fsum(term) AS total, max(term) AS largest, fsum(weight) AS all_weight,
        fsum(weight) FILTER (term IS NOT NULL) AS weight_used,
        CAST(coalesce(max(query_length), 0) = 0 AS INTEGER) AS query_is_zero,
        CAST(coalesce(max(example_length), 0) = 0 AS INTEGER) AS example_is_zero
    FROM ({{ terms("cells", "placed", "_knndb.curves", has_lists=true) }})
    GROUP BY example
),
query_points AS (
    -- A learned distance has one more term: the difference of two scores, each a sum of points.
    SELECT cell.measure, cell.attribute, {{ outputs("piece", "query_number", "earned") }} AS query_points
    FROM (
        SELECT measure, attribute, query_number, earned
        FROM chosen CROSS JOIN query_cells
        LEFT JOIN (SELECT attribute, earned FROM earnings WHERE code = -1) USING (attribute)
    ) cell
    {{ with_piece("piece", "_knndb.curves", "score", "cell", "query_number") }}
),
points_apart AS (
    SELECT example, generate_subscripts(query_points, 1) AS axis,
        unnest(query_points) - unnest({{ outputs("piece", "number", "earned") }}) AS apart
    FROM query_points cell JOIN _knndb.example_values USING (attribute)
    LEFT JOIN (SELECT attribute, code AS number, earned FROM earnings) USING (attribute, number)
    {{ with_piece("piece", "_knndb.curves", "score", "cell", "number") }}
),
scores_apart AS (
    SELECT example, fsum(abs(apart)) AS score_distance
    FROM (SELECT example, fsum(apart) AS apart FROM points_apart GROUP BY example, axis)
    GROUP BY example
),
distances AS MATERIALIZED (
    SELECT 0 AS query, example, name, label, draw, top, extra_ties, reach,
        CASE WHEN average THEN 1 ELSE all_weight END AS scaled_up_to,
        CASE form
            WHEN 'largest' THEN largest
            WHEN 'cosine' THEN {{ d.cosine("total", "query_is_zero", "example_is_zero") }}
            ELSE {{ d.finish("total", d.skipping_divisor("weight_used", "scaled_up_to"), "power") }}
        END + coalesce(score_weight * score_distance, 0) AS distance
    FROM chosen JOIN _knndb.examples USING (dataset) JOIN totals USING (example) LEFT JOIN scores_apart USING (example)
    WHERE until IS NULL AND EXISTS (FROM weighted WHERE query_number IS NOT NULL)
),
candidates AS (
    -- Sorting is dear, so those beyond the k-th go first. `min` lists fewer than a million.
    FROM distances, (SELECT min(distance, least(top, 999999))[max(top)] AS kth FROM distances WHERE top IS NOT NULL)
    WHERE {{ d.within("distance", "least(reach, kth, distance)") }}
)
SELECT CAST(rank AS INTEGER) AS rank, name AS example, label, distance
FROM ({{ d.ranked("candidates") }})
WHERE top IS NULL OR (rank <= top AND place <= top + extra_ties)
ORDER BY rank, TRY_CAST(name AS DOUBLE), name;
COMMENT ON MACRO TABLE main.nearest IS 'The neighbours of one query: rank, example, label, distance.';
