-- Examples that agree in every compared attribute but not in their label.
-- In: `audited` (example, label, twins), where `twins` is the same for such examples.
WITH by_label AS (
    SELECT twins, label, count(*) AS size, min(example) AS first FROM audited GROUP BY twins, label
),
conflicts AS (
    SELECT twins, sum(size) AS copies, arg_min(label, (-size, label)) AS suggested, min(first) AS first
    FROM by_label
    GROUP BY twins
    HAVING count(*) > 1
)
SELECT example, label, suggested, dense_rank() OVER (ORDER BY first) AS "group", CAST(copies AS BIGINT) AS copies
FROM audited JOIN conflicts USING (twins)
ORDER BY first, example
