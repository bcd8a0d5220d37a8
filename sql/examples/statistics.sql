-- The statistics of some attributes in the current version of a dataset, with their numbers in bands.
-- Bands widen with their distance from the middle, so they are few, and still every gap that could cut wild
-- values off falls between two of them.
-- In: `ended` (example). Out: a row for each band: attribute, known, mean, deviation, low, high, examples.
{% from "examples/selection.sql" import is_among %}
WITH known_values AS NOT MATERIALIZED (
    SELECT attribute, example, number
    FROM _knndb.example_values
    WHERE {{ is_among(attributes) }} AND number IS NOT NULL AND example NOT IN (SELECT example FROM ended)
),
means AS (
    SELECT attribute, count(*) AS known, fsum(number) / count(*) AS mean
    FROM known_values
    GROUP BY attribute
),
centres AS (
    -- Any value near the median will do for the middle, so it comes from a sample of about 2,000.
    SELECT attribute, known, mean, sqrt(fsum((number - mean) * (number - mean)) / known) AS deviation,
        percentile_disc(0.5) WITHIN GROUP (ORDER BY number)
            FILTER (WHERE hash(example) % CAST(ceil(known / 2000) AS BIGINT) = 0) AS middle
    FROM known_values JOIN means USING (attribute)
    GROUP BY attribute, known, mean
),
bands AS (
    SELECT attribute, min(number) AS low, max(number) AS high, count(*) AS examples
    FROM known_values JOIN centres USING (attribute)
    GROUP BY attribute, number > middle, floor(8 * log2(nullif(abs(number - middle), 0)))
)
SELECT attribute, known, mean, deviation, low, high, examples
FROM bands JOIN centres USING (attribute)
ORDER BY attribute, low
