{# The distances of distance.sql over one column for each attribute. `q` is a query. `x` is an example or,
   for a floor, a box: no example in the box is nearer than its floor. #}
{% import "distance.sql" as d %}

{% macro apart(column, floor, signed=false) -%}
    {% if floor -%}
        {% set outside = "(abs(q." ~ column ~ " - x." ~ column ~ ") - x." ~ column ~ "_reach)" -%}
        {# Twice greatest(outside, 0), and several times as fast. -#}
        ({{ outside }} + abs({{ outside }}))
    {%- else -%}
        {{ "" if signed else "abs" }}(q.{{ column }} - x.{{ column }})
    {%- endif %}
{%- endmacro %}

{# The Hamming count over a group of attributes. Each common value has a bit, which a query sets for the
   values it has and an example or a box for those it lacks. Other values count as mismatches unless shared. #}
{% macro mismatches(part, floor) -%}
    {% set counts = [] -%}
    {% for word, mask in part.masks -%}
        {% do counts.append("CAST(bit_count(q." ~ mask ~ " & x." ~ word ~ ") AS INTEGER)") -%}
    {% endfor -%}
    {% if part.uncommon -%}
        {% do counts.append("q." ~ part.uncommon) -%}
    {% endif -%}
    {% for column in part.rare if not floor -%}
        {% do counts.append("coalesce(" ~ d.overlap("q." ~ column ~ "_rare", "x." ~ column) ~ " - 1, 0)") -%}
    {% endfor -%}
    {% for column in part.unpacked if not floor -%}
        {% do counts.append("coalesce(" ~ d.overlap("q." ~ column, "x." ~ column) ~ ", 1)") -%}
    {% endfor -%}
    {{ counts | added }}
{%- endmacro %}

{% macro known(part, floor, power) -%}
    {% set column = part.columns[0] -%}
    {% if part.kind in ("difference", "rank") -%}
        {{ d.difference(apart(column, floor, signed=power == 2), part.scale * (2 if floor else 1)) }}
    {%- elif part.kind == "overlap" -%}
        {{ mismatches(part, floor) if floor else d.overlap("q." ~ column, "x." ~ column) }}
    {%- elif part.kind == "edit" -%}
        {{ d.edit("q." ~ column ~ "_word", "x." ~ column ~ "_word") }}
    {%- elif part.kind == "table" -%}
        {{ d.from_table(column ~ "_table.distance", "q." ~ column, "x." ~ column) }}
    {%- else -%}
        {% set terms = [] -%}
        {% for share in part.columns -%}
            {% set between = d.difference(apart(share, floor, signed=part.kind == "hvdm"), 2.0 if floor else 1) -%}
            {% do terms.append(d.class_term(part.kind, "(" ~ between ~ ")")) -%}
        {% endfor -%}
        {{ d.value_difference(part.kind, terms | added) }}
    {%- endif %}
{%- endmacro %}

{% macro local(part, floor, power) -%}
    {% set column = part.columns[0] -%}
    {% set gap = d.missing(part.gap or 0.0, "q." ~ column, part.low, part.high, part.scale) -%}
    {% if not part.has_gaps -%}
        {{ known(part, floor, power) }}
    {%- elif floor -%}
        CASE WHEN q.{{ column }} IS NULL THEN {{ gap }}
            WHEN x.{{ column }}_gaps THEN least({{ known(part, floor, 1) }}, {{ gap }})
            ELSE {{ known(part, floor, 1) }} END
    {%- else -%}
        coalesce({{ known(part, floor, power) }}, {{ gap }})
    {%- endif %}
{%- endmacro %}

{% macro term(part, floor, measure) -%}
    {% if part.kind != "count" -%}
        {{ d.term(part.weight, local(part, floor, measure.power), measure.power) }}
    {%- elif measure.form == "largest" -%}
        {{ d.term(part.weight, "sign(" ~ mismatches(part, floor) ~ ")", 1) }}
    {%- else -%}
        {{ d.term(part.weight, mismatches(part, floor), 1) }}
    {%- endif %}
{%- endmacro %}

{# The weight of the attributes that both sides have a value for. #}
{% macro weight_used(plan) -%}
    {% set weights = ["q.bulk_weight"] if plan.bulk else [] -%}
    {% for part in plan.parts -%}
        {% set both_known = "CAST(q." ~ part.columns[0] ~ " + x." ~ part.columns[0] ~ " IS NOT NULL AS INTEGER)" -%}
        {% do weights.append(d.term(part.weight, both_known, 1) if part.has_gaps else part.all_weight) -%}
    {% endfor -%}
    {{ weights | added }}
{%- endmacro %}

{# A floor leaves out what a box cannot tell, and does not scale up for skipped attributes. #}
{% macro distance(plan, floor=false) -%}
    {% set measure, terms = plan.measure, ["q.bulk"] if plan.bulk else [] -%}
    {% for part in plan.parts if not (floor and part.kind in ("edit", "table")) -%}
        {% do terms.append(term(part, floor, measure)) -%}
    {% endfor -%}
    {% set largest = "greatest(" ~ (["0e0", "0e0"] + terms) | join(", ") ~ ")" -%}
    {% set total = largest if measure.form == "largest" else terms | added -%}
    {% if measure.form == "cosine" -%}
        {{ d.cosine(total, 0, 0) if floor else d.cosine(total, "q.is_zero", "x.is_zero") }}
    {%- elif floor or not plan.skips -%}
        CAST({{ d.finish(total, measure.divisor, measure.power) }} AS DOUBLE)
    {%- elif measure.form == "largest" -%}
        CASE WHEN {{ weight_used(plan) }} > 0 THEN {{ total }} END
    {%- else -%}
        {{ d.finish(total, d.skipping_divisor(weight_used(plan), measure.all_weight, measure.average), measure.power) }}
    {%- endif %}
{%- endmacro %}
