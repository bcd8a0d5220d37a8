-- The statistics of some attributes in the current version of a dataset, with their numbers in bands.
-- Bands widen with their distance from the middle, so they are few, and still every gap that could cut wild
-- values off falls between two of them.
-- In: `ended` (example). Out: a row for each band: attribute, mean, deviation, low, high, examples.
{% from "dialect.sql" import broadcast, exact_sum, not_materialized, stored %}
{% from "examples/selection.sql" import is_among %}
WITH known_values AS {{ not_materialized() }} (
    SELECT attribute, example, number
    FROM {{ stored("example_values") }}
    WHERE {{ is_among(attributes) }} AND number IS NOT NULL AND example NOT IN (SELECT example FROM ended)
),
counts AS (
    SELECT attribute, count(*) AS known
    FROM known_values
    GROUP BY attribute
),
middles AS (
    -- Any value near the median will do, so it comes from a sample of about 2,000.
    SELECT {{ broadcast("counts") }} attribute, percentile_disc(0.5) WITHIN GROUP (ORDER BY number) AS middle
    FROM known_values JOIN counts USING (attribute)
    WHERE abs(hash(example) % 1000003) < 2000e0 * 1000003 / known
    GROUP BY attribute
),
bands AS (
    -- Sums are taken from the middle, so that large numbers which differ little lose no precision.
    SELECT {{ broadcast("middles") }} attribute, min(number) AS low, max(number) AS high, count(*) AS examples,
        {{ exact_sum("number - middle") }} AS total, {{ exact_sum("(number - middle) * (number - middle)") }} AS squares
    FROM known_values JOIN middles USING (attribute)
    GROUP BY attribute, number > middle, floor(8 * log2(nullif(abs(number - middle), 0)))
),
moments AS (
    SELECT attribute, {{ exact_sum("total") }} / sum(examples) AS shift, {{ exact_sum("squares") }} / sum(examples) AS mean_square
    FROM bands
    GROUP BY attribute
)
SELECT attribute, middle + shift AS mean, sqrt(greatest(0, mean_square - shift * shift)) AS deviation,
    low, high, examples
FROM bands JOIN moments USING (attribute) JOIN middles USING (attribute)
ORDER BY attribute, low
