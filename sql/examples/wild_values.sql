-- The numbers of one attribute that lie outside its usual range. Out: number, examples.
{% from "examples/selection.sql" import selected %}
SELECT number, count(*) AS examples
FROM (SELECT example FROM {{ selected(selection) }})
JOIN _knndb.example_values USING (example)
WHERE attribute = {{ attribute }} AND (number < {{ summary.usual_low }} OR number > {{ summary.usual_high }})
GROUP BY number
ORDER BY number
