-- The examples whose ids are in `ids` (name). Out: name, example.
{% from "examples/selection.sql" import selected %}
SELECT name, example
FROM {{ selected(selection) }}
    AND name IN (SELECT name FROM ids)
