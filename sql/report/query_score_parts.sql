-- What one query's differences in score are made of: its rows of the view `score_parts`.
{% from "stored_runs.sql" import score_parts %}
SELECT * EXCLUDE (run, query) FROM ({{ score_parts(has_lists=has_lists) }}) WHERE run = $run AND query = $query
ORDER BY example, attribute
