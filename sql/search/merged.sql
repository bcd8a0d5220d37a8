-- The neighbours among all the examples, from those that each part of them gave.
-- In: `found` (query, example, label, target, draw, distance). Out: the same, with rank and place.
{% from "distance.sql" import ranked %}
SELECT query, CAST(rank AS INTEGER) AS rank, CAST(place AS INTEGER) AS place, example, label, target, distance, draw
FROM ({{ ranked("found") }})
{% if k %}
WHERE rank <= {{ k }} AND place <= {{ most }}
{% endif %}
