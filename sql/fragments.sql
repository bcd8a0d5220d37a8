{# Small pieces that several files share. #}

{% macro belongs_to(example, version) -%}
    {{ example }}.since <= {{ version }} AND ({{ example }}.until IS NULL OR {{ version }} < {{ example }}.until)
{%- endmacro %}

{# A value as text: its own, or else its word, or else its number without a needless ".0".
   `cell` is a row with a value and a number, and `with_word` joins its word to it. #}
{% macro shown(cell) -%}
    coalesce({{ cell }}.value, {{ cell }}_word.spelling, regexp_replace(CAST({{ cell }}.number AS VARCHAR), '\.0$', ''))
{%- endmacro %}

{# A number that has no text of its own. #}
{% macro spelled_number(type, number) -%}
    CASE {{ type }}
        WHEN 'date' THEN CAST(DATE '1970-01-01' + CAST({{ number }} AS INTEGER) AS VARCHAR)
        WHEN 'datetime' THEN CAST(make_timestamp(CAST({{ number }} * 1e6 AS BIGINT)) AS VARCHAR)
        WHEN 'time' THEN CAST(CAST(make_timestamp(CAST({{ number }} * 1e6 AS BIGINT)) AS TIME) AS VARCHAR)
        ELSE regexp_replace(CAST({{ number }} AS VARCHAR), '\.0$', '')
    END
{%- endmacro %}

{% macro with_word(cell) -%}
    LEFT JOIN _knndb.words {{ cell }}_word ON {{ cell }}_word.attribute = a.attribute AND {{ cell }}_word.code = {{ cell }}.number
{%- endmacro %}

{# `fold` of knndb/common/text.py, for text that reaches SQL from another client. `tidied` keeps the letter case. #}
{% macro tidied(text) -%}
    nfc_normalize(trim(regexp_replace(
        translate({{ text }}, {{ full_width }}, {{ usual_width }}), '[\s\pZ\x0b\x1c-\x1f\x85]+', ' ', 'g')))
{%- endmacro %}

{% macro folded(text) -%}
    array_to_string([
        coalesce(
            string_split('{{ irregular_cases().values() | join(" ") }}', ' ')[instr('{{ irregular_cases() | join }}', letter)],
            lower(letter)
        )
        FOR letter IN string_split({{ tidied(text) }}, '') IF letter <> ''
    ], '')
{%- endmacro %}

{% macro has_codes(type) -%}
    {{ type }} IN ('nominal', 'text', 'tags')
{%- endmacro %}

{# A code means nothing to users, nor does the own number of an attribute with parts. #}
{% macro public_number(type, number) -%}
    CASE WHEN NOT {{ has_codes(type) }} AND {{ type }} NOT IN ('location', 'vector') THEN {{ number }} END
{%- endmacro %}

{# Comments on a view and its columns. #}
{% macro comments(view, about, columns) %}
{% set usual = {
    "dataset": "The dataset's name.",
    "run": "The run's name.",
    "query": "The query's id, or else its row number.",
    "example": "The example's id, or else its row number.",
    "attribute": "The attribute's name.",
    "label": "The example's label.",
    "label_number": "Its label as a number, if that is one.",
    "value": "The value as text; NULL if it is missing.",
    "number": "A numeric value, an ordinal's position from 0, a date's days or a time's seconds.",
} %}
COMMENT ON VIEW main.{{ view }} IS '{{ about | replace("'", "''") }}';
{% for column, text in columns.items() %}
COMMENT ON COLUMN main.{{ view }}."{{ column }}" IS '{{ (text or usual[column]) | replace("'", "''") }}';
{% endfor %}
{% endmacro %}
