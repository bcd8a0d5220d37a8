-- Numbers the new examples on from the copies that the dataset has already.
-- In: `arrivals` (example, content), `copies` (example, copy), `earlier` (content).
-- Out: example, content, copy; the first of its kind is left out.
WITH stored AS (
    SELECT content, count(*) AS stored_copies
    FROM earlier
    WHERE content IN (SELECT content FROM arrivals)
    GROUP BY content
)
SELECT example, content, coalesce(stored_copies, 0) + coalesce(copy, 1) AS copy
FROM arrivals
LEFT JOIN copies USING (example)
LEFT JOIN stored USING (content)
WHERE stored_copies > 0 OR copy > 1
