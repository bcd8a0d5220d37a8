{# Which examples a step works on. `selection` is a Selection of examples/reading.py. #}
{% from "dialect.sql" import stored %}
{% from "fragments.sql" import belongs_to %}

{% macro selected(selection) -%}
    {{ stored("examples") }}
    WHERE dataset = {{ selection.dataset }} AND run IS NULL
    {% if selection.change == "added" %}
        AND since = {{ selection.version }}
    {% elif selection.change == "removed" %}
        AND until = {{ selection.version }}
    {% else %}
        AND {{ belongs_to("examples", selection.version) }}
    {% endif %}
    {% if selection.first is not none %}
        AND example BETWEEN {{ selection.first }} AND {{ selection.last }}
    {% endif %}
    {% if selection.last_draw is not none %}
        AND draw <= {{ selection.last_draw }}
    {% endif %}
    {% if selection.labelled_only %}
        AND label IS NOT NULL
    {% endif %}
    {% if selection.keys is not none %}
        AND example IN (SELECT example FROM wanted)
    {% endif %}
{%- endmacro %}

{# A test on `attribute`. Its range lets DuckDB pass over the rows of other attributes unread. #}
{% macro is_among(attributes) -%}
    attribute BETWEEN {{ attributes | min }} AND {{ attributes | max }}
    {% if (attributes | max) - (attributes | min) >= attributes | length %}
    AND attribute IN ({{ attributes | join(", ") }})
    {% endif %}
{%- endmacro %}
