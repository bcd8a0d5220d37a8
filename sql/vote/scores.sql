-- Adds up the votes for each class. `first_rank` is that of the class's nearest member.
{# In: `ballots`, and under Keller's rule `memberships` (example, label, membership).
   Out: query, label, score, share, first_rank, is_best. #}
WITH by_class AS (
    {% if settings.memberships == "keller" %}
    SELECT query, memberships.label, fsum(vote * membership) AS score,
        min(rank) FILTER (memberships.label = ballots.label) AS first_rank
    FROM ballots JOIN memberships USING (example)
    {% else %}
    SELECT query, label, fsum(vote) AS score, min(rank) AS first_rank
    FROM ballots
    {% endif %}
    GROUP BY ALL
),
by_query AS (
    SELECT query, fsum(score) AS total, max(score) AS best FROM by_class GROUP BY query
)
SELECT query, label, score, score / total AS share, first_rank, score >= best * {{ 1 - tolerance }} AS is_best
FROM by_class JOIN by_query USING (query)
