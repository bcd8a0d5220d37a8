-- The queries that two runs share, and whether their answers differ. The answer of a run that did not
-- vote is its list of neighbours.
WITH answers AS (
    SELECT run, query, prediction AS answer, estimate, confidence, referred, actual
    FROM main.predictions
    WHERE run IN ($a, $b)
    UNION ALL BY NAME
    SELECT run, query, string_agg(example, ' ' ORDER BY rank, TRY_CAST(example AS DOUBLE), example) AS answer
    FROM main.neighbours
    WHERE run IN (SELECT run FROM main.runs WHERE run IN ($a, $b) AND task = 'neighbours')
    GROUP BY ALL
),
asked AS (
    SELECT a.name AS query, a.query AS position, a.numbers IS NOT DISTINCT FROM b.numbers AS is_same_query
    FROM _knndb.queries a JOIN _knndb.queries b USING (name)
    WHERE a.run = $a_key AND b.run = $b_key
)
SELECT asked.query, a.answer AS before, b.answer AS after, a.confidence AS confidence_before,
    b.confidence AS confidence_after, coalesce(b.actual, a.actual) AS actual,
    a.referred AS referred_before, b.referred AS referred_after,
    coalesce(abs(a.estimate - b.estimate) > abs(a.estimate) * {{ tolerance }},
        a.answer IS DISTINCT FROM b.answer) AS is_changed,
    coalesce(is_same_query, false) AS is_same_query
FROM asked
LEFT JOIN answers a ON a.run = $a AND a.query = asked.query
LEFT JOIN answers b ON b.run = $b AND b.query = asked.query
ORDER BY position
