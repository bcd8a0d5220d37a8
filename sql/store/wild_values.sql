-- The numbers of one attribute that lie outside its usual range, with how many examples have each.
{% from "fragments.sql" import belongs_to %}
SELECT number, count(*) AS examples
FROM _knndb.example_values JOIN _knndb.examples USING (example)
WHERE attribute = {{ attribute }} AND (number < {{ summary.usual_low }} OR number > {{ summary.usual_high }})
    AND dataset = {{ dataset }} AND {{ belongs_to("examples", version) }} AND run IS NULL
GROUP BY number
ORDER BY number
