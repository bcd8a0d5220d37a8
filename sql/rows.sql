{# The distances over attribute-value rows, where the kind of each is a column. #}
{% import "distance.sql" as d %}
{% from "curves.sql" import outputs, with_piece %}
{% import "distances/location.sql" as location %}
{% import "distances/vector.sql" as vector %}

{# In: `cells`, a row for each pair and local distance, with the columns of its measure and measure_attributes,
   and the number, value and (for cosine) vector length of the query and of the example; and the names of the
   measures' `coordinates` and of any `curves`. If it `has_lists`, the cells have each side's `parts` too, and
   its `compared` items.
   Out: the same, with local_distance and term; both are NULL for an attribute that is skipped. #}
{% macro terms(cells, coordinates, curves, has_lists) -%}
    SELECT *,
        coalesce(
            CASE kind
                {% for kind, formula in formulas_over_rows() if has_lists or kind not in kinds_with_lists %}
                WHEN '{{ kind }}' THEN {{ formula }}
                {% endfor %}
            END,
            {{ d.missing("gap", "query_number", "low", "high", "scale") }}
        ) AS local_distance,
        {{ d.term("weight", "local_distance", "power") }} AS term
    FROM (
        SELECT cell.*,
            {% for side in ("query", "example") %}
            coalesce(
                of_{{ side }}.coordinates
                {% if has_lists %}, CASE WHEN kind = 'location' THEN {{ side }}_lists.numbers END{% endif %}
                {% if curves %}, {{ outputs(side ~ "_piece", side ~ "_number") }}{% endif %}
            ) AS {{ side }}_coordinates,
            {% endfor %}
            coalesce(query_word.spelling, query_value) AS query_spelling, example_word.spelling AS example_spelling,
            listed.distance AS listed_distance
        {% if has_lists %}
        FROM (
            SELECT *, {{ lists("query") }} AS query_lists, {{ lists("example") }} AS example_lists
            FROM {{ cells }} cell
        ) cell
        {% else %}
        FROM {{ cells }} cell
        {% endif %}
        {{ with_coordinates("of_query", coordinates, "cell", "query_number") }}
        {{ with_coordinates("of_example", coordinates, "cell", "example_number") }}
        {% if curves %}
        LEFT {{ with_piece("query_piece", curves, "distance", "cell", "query_number") }}
        LEFT {{ with_piece("example_piece", curves, "distance", "cell", "example_number") }}
        {% endif %}
        LEFT JOIN ({{ spellings() }}) query_word
            ON query_word.attribute = cell.attribute AND query_word.code = query_number
        LEFT JOIN ({{ spellings() }}) example_word
            ON example_word.attribute = cell.attribute AND example_word.code = example_number
        LEFT JOIN _knndb.word_distances listed
            ON listed.attribute = cell.attribute AND query_code = query_number AND example_code = example_number
    )
{%- endmacro %}

{# A side's `bag` and `numbers`, for the distances that read lists. #}
{% macro lists(side) -%}
    CASE WHEN cell.{{ side }}_number IS NULL THEN NULL
        WHEN kind IN ('text', 'tags') THEN {{ side }}_compared
        WHEN kind = 'location' THEN {'bag': NULL, 'numbers': {{ location.direction(side ~ "_parts") }}}
        WHEN kind = 'vector' THEN {'bag': NULL, 'numbers': {{ vector.direction(side ~ "_parts") }}} END
{%- endmacro %}

{# Joins each item to the outputs that its measure has for its attribute, in some role. `join` is the kind of join. #}
{% macro with_outputs(role, measures, join="") -%}
    JOIN (FROM {{ measures }}measure_vocabularies WHERE role = '{{ role }}') USING (measure, attribute)
    {{ join }} JOIN {{ measures }}vocabularies USING (vocabulary, item)
{%- endmacro %}

{# A value's only coordinate, or else its number; under cosine, of the unit vector. #}
{% macro coordinate(side) -%}
    coalesce({{ side }}_coordinates[1], {{ side }}_number) / coalesce(nullif({{ side }}_length, 0), 1)
{%- endmacro %}

{% macro sum_over_coordinates(term) -%}
    list_sum([
        {{ term("query_coordinates[axis]", "example_coordinates[axis]") }}
        FOR axis IN range(1, len(query_coordinates) + 1)
    ])
{%- endmacro %}

{# Joins the coordinates, such as a quantile or class shares, that a measure has for a number. #}
{% macro with_coordinates(alias, coordinates, parameters, number) -%}
    LEFT JOIN {{ coordinates }} {{ alias }} ON {{ alias }}.measure = {{ parameters }}.measure
        AND {{ alias }}.attribute = {{ parameters }}.attribute AND {{ alias }}.number = {{ number }}
{%- endmacro %}

{# Only a distance that the user has named for an attribute can read its words. #}
{% macro spellings() -%}
    FROM _knndb.words WHERE attribute IN (SELECT attribute FROM _knndb.attributes WHERE distance IS NOT NULL)
{%- endmacro %}

{# What a value adds to the squared length of its vector, for cosine. #}
{% macro squared(number) -%}
    CASE WHEN form = 'cosine' THEN weight * (({{ number }} / scale) * ({{ number }} / scale)) END
{%- endmacro %}
