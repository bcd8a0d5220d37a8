-- Keller's memberships: 0.51 in an example's own class, and 0.49 divided as its own neighbours are.
{# In: `members` (query, example, label), and their `neighbours`. Out: example, label, membership. #}
WITH portions AS (
    SELECT query, label, 0.49e0 / count(*) OVER (PARTITION BY query) AS portion FROM neighbours
    UNION ALL
    SELECT query, label, CASE WHEN query IN (SELECT query FROM neighbours) THEN 0.51e0 ELSE 1e0 END FROM members
)
SELECT members.example, portions.label, fsum(portion) AS membership
FROM portions JOIN members USING (query)
GROUP BY ALL
