-- How often each word of some attributes stands with each label. In: `points`. Out: attribute, number, label, examples.
{% for slot, key in attributes.items() %}
{{ "UNION ALL" if not loop.first }}
SELECT {{ key }} AS attribute, a{{ slot }} AS number, label, count(*) AS examples
FROM points
WHERE a{{ slot }} IS NOT NULL
GROUP BY a{{ slot }}, label
{% endfor %}
