-- The numbers of one attribute that lie outside its usual range. Of very many, each stands for some that follow it.
-- In: `points`. Out: attribute, number, label, examples.
WITH wild AS (
    SELECT a{{ slot }} AS number, count(*) AS examples, ntile({{ most }}) OVER (ORDER BY a{{ slot }}) AS stretch
    FROM points
    WHERE a{{ slot }} < {{ attribute.summary.usual_low }} OR a{{ slot }} > {{ attribute.summary.usual_high }}
    GROUP BY a{{ slot }}
)
SELECT {{ attribute.key }} AS attribute, min(number) AS number, CAST(NULL AS STRING) AS label, sum(examples) AS examples
FROM wild
GROUP BY stretch
