-- Deletes what only past versions held, unless a run was made on such a version.
{% from "fragments.sql" import belongs_to, has_codes %}
{% from "stored_runs.sql" import query_cells %}
DELETE FROM _knndb.versions v
WHERE NOT EXISTS (FROM _knndb.datasets d WHERE d.dataset = v.dataset AND d.version = v.version)
    AND NOT EXISTS (FROM _knndb.runs r WHERE r.dataset = v.dataset AND r.version = v.version);

{% for table in ("attributes", "class_counts", "value_counts") %}
DELETE FROM _knndb.{{ table }} a
WHERE NOT EXISTS (FROM _knndb.versions v WHERE v.dataset = a.dataset AND v.version = a.version);
{% endfor %}

DELETE FROM _knndb.examples e
WHERE until IS NOT NULL
    AND NOT EXISTS (FROM _knndb.versions v WHERE v.dataset = e.dataset AND {{ belongs_to("e", "v.version") }});

{% for table in ("example_values", "words", "word_distances", "inherited_counts") %}
DELETE FROM _knndb.{{ table }} WHERE attribute NOT IN (SELECT attribute FROM _knndb.attributes);
{% endfor %}

DELETE FROM _knndb.example_values v
USING (SELECT DISTINCT dataset, attribute FROM _knndb.attributes) a
WHERE v.attribute = a.attribute
    AND a.dataset IN (SELECT dataset FROM _knndb.datasets WHERE version > 1)
    AND NOT EXISTS (FROM _knndb.examples e WHERE e.dataset = a.dataset AND e.example = v.example);

-- A word that nothing uses any more is blanked, not deleted, so that the other words keep their codes.
UPDATE _knndb.words w
SET spelling = '', folded = ''
WHERE attribute IN (SELECT attribute FROM _knndb.attributes WHERE {{ has_codes("type") }} AND version > 1)
    AND attribute NOT IN (
        -- The examples that use those of a dataset on a cluster are not here.
        SELECT attribute FROM _knndb.datasets JOIN _knndb.versions USING (dataset, version)
        JOIN _knndb.attributes USING (dataset, version)
        WHERE staging IS NOT NULL
    )
    AND attribute NOT IN (SELECT attribute FROM _knndb.word_distances
        UNION SELECT attribute FROM _knndb.inherited_counts)
    AND NOT EXISTS (FROM _knndb.example_values v WHERE v.attribute = w.attribute AND v.number = w.code)
    AND NOT EXISTS (
        FROM _knndb.runs JOIN _knndb.attributes a USING (dataset, version)
        JOIN ({{ query_cells() }}) q USING (run, position)
        WHERE a.attribute = w.attribute AND q.number = w.code
    );
