{# Everything that DuckDB and Spark spell differently. #}

{# The k-th smallest value of a group, or NULL if it has fewer. #}
{% macro kth_smallest(value, k) -%}
    {% if dialect == "spark" -%}
        try_element_at(array_sort(min_by({{ value }}, {{ value }}, {{ k }})), {{ k }})
    {%- else -%}
        min({{ value }}, {{ k }})[{{ k }}]
    {%- endif %}
{%- endmacro %}

{# Ends a subquery whose columns are dear. DuckDB would work them out again inside an outer filter. #}
{% macro computed_once() -%}
    {{ "" if dialect == "spark" else "OFFSET 0" }}
{%- endmacro %}

{# Stops a search that finds far too much. Spark would gather all the rows on one task to count them. #}
{% macro at_most(rows) -%}
    {{ "" if dialect == "spark" else "LIMIT " ~ rows }}
{%- endmacro %}

{# Follows SELECT. Spark sends the named relation, which the driver holds anyway, to every task. #}
{% macro broadcast(relation) -%}
    {{ "/*+ BROADCAST(" ~ relation ~ ") */" if dialect == "spark" else "" }}
{%- endmacro %}

{% macro timestamp(seconds) -%}
    {% if dialect == "spark" -%}
        CAST(timestamp_micros(CAST(round({{ seconds }} * 1e6) AS BIGINT)) AS TIMESTAMP_NTZ)
    {%- else -%}
        make_timestamp(CAST(round({{ seconds }} * 1e6) AS BIGINT))
    {%- endif %}
{%- endmacro %}

{% macro date(days) -%}
    CAST({{ timestamp(days ~ " * 86400") }} AS DATE)
{%- endmacro %}

{# One of knndb's own tables. On Spark it is a view of Parquet files. #}
{% macro stored(table) -%}
    {{ table if dialect == "spark" else "_knndb." ~ table }}
{%- endmacro %}

{# A sum that rounds once. Spark has none, and its last digit may depend on the order of the rows. #}
{% macro exact_sum(value) -%}
    {{ "sum" if dialect == "spark" else "fsum" }}({{ value }})
{%- endmacro %}

{# Follows the AS of a CTE that is to be read anew at each use, as Spark's always are. #}
{% macro not_materialized() -%}
    {{ "" if dialect == "spark" else "NOT MATERIALIZED" }}
{%- endmacro %}
