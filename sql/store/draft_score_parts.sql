-- The view `score_parts`, for a run that is held in tables named draft_... and is not stored.
{% from "stored_runs.sql" import score_parts %}
{{ score_parts("draft_", has_lists) }}
