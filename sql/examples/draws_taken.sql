-- Which of the `candidates` (draw) an example has already. Out: draw.
{% from "examples/selection.sql" import selected %}
SELECT draw
FROM {{ selected(selection) }}
    AND since < {{ selection.version }}
    AND draw IN (SELECT draw FROM candidates)
