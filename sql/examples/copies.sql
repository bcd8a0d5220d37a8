-- Numbers the new examples that share a content, for their draws. Ids order them, so that the file's order does not.
-- In: `arrivals` (example, name, content). Out: example, copy; an example without copies is left out.
WITH repeated AS (
    SELECT content FROM arrivals GROUP BY content HAVING count(*) > 1
)
SELECT example, row_number() OVER (PARTITION BY content ORDER BY name, example) AS copy
FROM arrivals
WHERE content IN (SELECT content FROM repeated)
ORDER BY example
