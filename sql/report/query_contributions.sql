-- What one query's distances are made of: its rows of the view `contributions`.
{% from "stored_runs.sql" import contributions %}
SELECT * EXCLUDE (run, query) FROM ({{ contributions(with_score=with_score) }}) WHERE run = $run AND query = $query
