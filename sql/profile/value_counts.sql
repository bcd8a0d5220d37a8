-- In: `batch_values`, the distinct values of each batch of one column, with their counts and first rows.
-- Out: the distinct values of the whole column, as they first appear. The rules about text judge these.
SELECT value, CAST(sum(row_count) AS BIGINT) AS row_count, min(first_row) AS first_row
FROM batch_values
GROUP BY value
ORDER BY min(batch_values.first_row)
