-- In: `cells`, the ids or the whole numbers of one column.
-- Out: how many different ones there are, which tells ids and serial numbers without listing them.
SELECT count(DISTINCT value) AS distinct_count
FROM cells
