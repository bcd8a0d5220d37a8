{# A text or a cell of tags as a list of items. A search, the views and the plain SELECT all split values here. #}
{% from "fragments.sql" import folded %}
{% set without_spaces = "[\\p{Han}\\p{Hiragana}\\p{Katakana}\\p{Thai}\\p{Lao}\\p{Khmer}\\p{Myanmar}\\x{30FC}]+" %}

{# As `folded`, but for the blanks. Few texts need more than `lower`, which is ten times as fast. #}
{% macro in_lower_case(text) -%}
    CASE WHEN regexp_matches(nfc_normalize({{ text }}), '[{{ irregular_cases() | join }}\x{FF01}-\x{FF5E}]')
        THEN {{ folded(text) }}
        ELSE lower(nfc_normalize({{ text }})) END
{%- endmacro %}

{# Runs of letters and digits. In a script without spaces, each two characters that follow each other are a word. #}
{% macro words_in(text) -%}
    list_filter(CASE WHEN regexp_matches({{ text }}, '[^\x00-\x7F]')
        THEN flatten([
            CASE WHEN regexp_matches(stretch, '{{ without_spaces }}')
                THEN [substr(stretch, start, 2) FOR start IN range(1, greatest(length(stretch), 2))]
                ELSE [stretch] END
            FOR stretch IN {{ stretches("regexp_replace(" ~ in_lower_case(text) ~ ", '" ~ without_spaces ~ "', ' \\0 ', 'g')") }}
        ])
        ELSE {{ stretches("lower(" ~ text ~ ")") }} END, lambda piece: piece <> '')
{%- endmacro %}

{% macro stretches(text) -%}
    string_split(regexp_replace({{ text }}, '[^\pL\pN\pM ]+', ' ', 'g'), ' ')
{%- endmacro %}

{# A list as JSON or Python writes it, or else text parted by | ; or a comma. Each tag counts once. #}
{% macro tags_in(text) -%}
    list_filter(list_distinct([
        trim(regexp_replace({{ in_lower_case("written_tag") }}, '[\s\pZ]+', ' ', 'g'))
        FOR written_tag IN coalesce(
            CASE WHEN starts_with({{ text }}, '[') AND json_valid({{ text }}) THEN from_json({{ text }}, '["VARCHAR"]') END,
            TRY_CAST({{ text }} AS VARCHAR[]),
            regexp_split_to_array({{ text }}, '[|;,\x{FF5C}\x{FF1B}\x{FF0C}]')
        )
    ]), lambda piece: piece <> '')
{%- endmacro %}

{# NULL for an attribute of any other type. #}
{% macro items_in(type, text) -%}
    CASE {{ type }} WHEN 'text' THEN {{ words_in(text) }} WHEN 'tags' THEN {{ tags_in(text) }} END
{%- endmacro %}

{# The next two macros read `values`, which has `type` and `items` for each of some `keys`. `with_outputs` joins each
   `item` to its `outputs` in a vocabulary. They use no correlated subquery, which would keep DuckDB from filtering
   a view before it has worked out all of it. #}

{# Out: the keys, and `compared`. Its `bag` has the tags; or the words that the vocabulary has, weightiest first, and
   then its `numbers` are their TF-IDF. A word's only output is its IDF. #}
{% macro bags(values, keys, with_outputs) -%}
    SELECT {{ keys }}, {
        'bag': coalesce(list(item ORDER BY tf_idf DESC, item) FILTER (is_compared), []),
        'numbers': list(tf_idf ORDER BY tf_idf DESC, item) FILTER (tf_idf IS NOT NULL)
    } AS compared
    FROM (
        SELECT {{ keys }}, item, (1 + ln(count(*))) * max(outputs[1]) AS tf_idf,
            tf_idf IS NOT NULL OR (max(type) = 'tags' AND item IS NOT NULL) AS is_compared
        -- The NULL keeps a row for a value that has no items.
        FROM (SELECT {{ keys }}, type, unnest(list_append(items, NULL)) AS item FROM {{ values }})
        LEFT {{ with_outputs }}
        GROUP BY {{ keys }}, item
    )
    GROUP BY {{ keys }}
{%- endmacro %}

{# Out: the keys, and the points that the items have `earned`: their sum over the root of how many different items
   there are, with an entry for each axis. A value that earns none has no row. #}
{% macro earned(values, keys, with_outputs) -%}
    SELECT {{ keys }}, list(points ORDER BY axis) AS earned
    FROM (
        SELECT {{ keys }}, axis, fsum(output) / sqrt(max(different)) AS points
        FROM (
            SELECT {{ keys }}, different, generate_subscripts(outputs, 1) AS axis, unnest(outputs) AS output
            FROM (SELECT {{ keys }}, list_unique(items) AS different, unnest(list_distinct(items)) AS item FROM {{ values }})
            {{ with_outputs }}
        )
        GROUP BY {{ keys }}, axis
    )
    GROUP BY {{ keys }}
{%- endmacro %}

{# DuckDB's functions on lists of numbers refuse a NULL in any row of a column, even one that a CASE leaves out. #}
{% macro without_nulls(numbers) -%}
    [coalesce(entry, 0) FOR entry IN {{ numbers }}]
{%- endmacro %}
