-- How much work the boxes left: the leaves in `reached`, and the examples in them.
SELECT count(*) AS leaves, CAST(coalesce(sum(size), 0) AS BIGINT) AS examples FROM reached
