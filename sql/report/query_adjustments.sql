-- How one query's neighbours were adjusted: its rows of the view `adjustments`.
{% from "stored_runs.sql" import adjustments %}
SELECT * EXCLUDE (run, query) FROM ({{ adjustments(has_lists=has_lists) }}) WHERE run = $run AND query = $query
ORDER BY example, attribute
