{# The distances over attribute-value rows, where the kind of each is a column. #}
{% import "distance.sql" as d %}

{# A value's only coordinate, or else its number; under cosine, of the unit vector. #}
{% macro coordinate(side) -%}
    coalesce(of_{{ side }}.coordinates[1], {{ side }}_number) / coalesce(nullif({{ side }}_length, 0), 1)
{%- endmacro %}

{% macro sum_over_coordinates(term) -%}
    list_sum([
        {{ term("of_query.coordinates[axis]", "of_example.coordinates[axis]") }}
        FOR axis IN range(1, len(of_query.coordinates) + 1)
    ])
{%- endmacro %}

{# In: `cells`, a row for each pair and attribute, with the columns of its measure and measure_attributes,
   and the number, value and (for cosine) vector length of the query and of the example.
   Out: the same, with local_distance and term; both are NULL for an attribute that is skipped. #}
{% macro terms(cells, measures="_knndb.") -%}
    SELECT *, {{ d.term("weight", "local_distance", "power") }} AS term
    FROM (
        SELECT cell.*, coalesce(
            CASE kind
                {% for kind, formula in formulas_over_rows() %}
                WHEN '{{ kind }}' THEN {{ formula }}
                {% endfor %}
            END,
            {{ d.missing("gap", "query_number", "low", "high", "scale") }}
        ) AS local_distance
        FROM {{ cells }} cell
        {{ with_coordinates("of_query", measures, "cell", "query_number") }}
        {{ with_coordinates("of_example", measures, "cell", "example_number") }}
        LEFT JOIN ({{ spellings() }}) query_word
            ON query_word.attribute = cell.attribute AND query_word.code = query_number
        LEFT JOIN ({{ spellings() }}) example_word
            ON example_word.attribute = cell.attribute AND example_word.code = example_number
        LEFT JOIN _knndb.word_distances listed
            ON listed.attribute = cell.attribute AND query_code = query_number AND example_code = example_number
    )
{%- endmacro %}

{# Joins the coordinates, such as a quantile or class shares, that a measure has for a number. #}
{% macro with_coordinates(alias, measures, parameters, number) -%}
    LEFT JOIN {{ measures }}measure_coordinates {{ alias }} ON {{ alias }}.measure = {{ parameters }}.measure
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
