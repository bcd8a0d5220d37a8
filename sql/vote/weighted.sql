-- Multiplies each vote by its example's weight. Where that would leave a query no vote at all, they stay as they are.
{# In: `unweighted_ballots`, `example_weights` (example, weight). Out: ballots. #}
SELECT unweighted_ballots.* REPLACE (
    CASE WHEN sum(vote * coalesce(weight, 1)) OVER (PARTITION BY query) > 0 THEN vote * coalesce(weight, 1) ELSE vote END AS vote
)
FROM unweighted_ballots JOIN example_weights USING (example)
