-- One search serves every smaller k: each query is repeated, as query * the number of ks + the k's position from 0.
{# In: `found`, the neighbours at the largest k. Out: neighbours. #}
SELECT found.* REPLACE (query * {{ ks | length }} + CAST(position - 1 AS INTEGER) AS query)
FROM found
JOIN unnest({{ ks }}) WITH ORDINALITY AS ks (k, position) ON rank <= k AND place <= k + {{ extra }}
