-- Adds up the votes for each class.
-- In: `ballots`, and under Keller's rule `memberships` (example, label, membership).
-- Out: query, label, score, share, and the rank of the class's nearest member.
WITH totals AS (
    {% if settings.memberships == "keller" %}
    SELECT query, memberships.label, fsum(vote * membership) AS score,
        min(rank) FILTER (memberships.label = ballots.label) AS first_rank
    FROM ballots JOIN memberships USING (example)
    {% else %}
    SELECT query, label, fsum(vote) AS score, min(rank) AS first_rank
    FROM ballots
    {% endif %}
    GROUP BY ALL
)
SELECT query, label, score, score / total AS share, first_rank, score >= best * {{ 1 - tolerance }} AS is_best
FROM totals
JOIN (SELECT query, fsum(score) AS total, max(score) AS best FROM totals GROUP BY query) USING (query)
