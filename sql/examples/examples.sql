-- Some of a dataset's examples. Out: example, and the columns asked for.
{% from "examples/selection.sql" import selected %}
SELECT {{ (["example"] + columns) | join(", ") }}
FROM {{ selected(selection) }}
