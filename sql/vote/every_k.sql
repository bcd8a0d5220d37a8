-- One search serves every smaller k: each query is repeated, as query * the number of ks + the k's position.
-- In: `found`, the neighbours at the largest k. Out: neighbours.
SELECT found.* REPLACE (query * {{ ks | length }} + position AS query)
FROM found
JOIN (VALUES {% for k in ks %}({{ loop.index0 }}, {{ k }}){{ ", " if not loop.last }}{% endfor %}) AS ks (position, k)
    ON rank <= k AND place <= k + {{ extra }}
