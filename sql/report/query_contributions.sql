-- What one query's distances are made of: its rows of the view `contributions`.
{% from "stored_runs.sql" import contributions %}
SELECT * EXCLUDE (run, query) FROM ({{ contributions(is_learned=is_learned, has_lists=has_lists) }}) WHERE run = $run AND query = $query
