-- The words or tags in some values. In: `given` (value). Out: items, in the same order.
{% from "items.sql" import tags_in, words_in %}
SELECT {{ words_in("value") if type == "text" else tags_in("value") }} AS items FROM given
