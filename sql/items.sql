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

{# The `bag` of the words that an attribute's `vocabulary` (item, outputs) has, weightiest first, and their TF-IDF
   as `numbers`. A word's only output is its IDF. #}
{% macro weighed(words, vocabulary) -%}
    (
        SELECT {'bag': coalesce(list(item ORDER BY tf_idf DESC, item), []), 'numbers': list(tf_idf ORDER BY tf_idf DESC, item)}
        FROM (
            SELECT item, (1 + ln(count(*))) * max(known.outputs[1]) AS tf_idf
            FROM unnest({{ words }}) AS written (item) JOIN ({{ vocabulary }}) known USING (item)
            GROUP BY item
        )
    )
{%- endmacro %}

{# DuckDB's functions on lists of numbers refuse a NULL in any row of a column, even one that a CASE leaves out. #}
{% macro without_nulls(numbers) -%}
    [coalesce(entry, 0) FOR entry IN {{ numbers }}]
{%- endmacro %}

{# The points that some items earn by a `vocabulary`: their sum over the root of how many different items there are.
   A list, with an entry for each axis; NULL if none earns any. #}
{% macro earned(items, vocabulary) -%}
    (
        SELECT list(points ORDER BY axis)
        FROM (
            SELECT axis, fsum(output) / sqrt(list_unique({{ items }})) AS points
            FROM (
                SELECT generate_subscripts(known.outputs, 1) AS axis, unnest(known.outputs) AS output
                FROM unnest(list_distinct({{ items }})) AS written (item) JOIN ({{ vocabulary }}) known USING (item)
            )
            GROUP BY axis
        )
    )
{%- endmacro %}
