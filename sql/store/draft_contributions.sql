-- The view `contributions`, for a run that is held in tables named draft_... and is not stored.
{% from "stored_runs.sql" import contributions %}
{{ contributions("draft_", is_learned, has_lists) }}
