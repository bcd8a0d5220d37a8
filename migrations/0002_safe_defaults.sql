-- The range of an attribute without its wild values, and how many numbers its statistics come from.
ALTER TABLE _knndb.attributes ADD COLUMN usual_low DOUBLE;
ALTER TABLE _knndb.attributes ADD COLUMN usual_high DOUBLE;
ALTER TABLE _knndb.attributes ADD COLUMN known BIGINT;
ALTER TABLE _knndb.attributes ADD COLUMN mean DOUBLE;       -- NULL until a dataset of format 1 next changes
ALTER TABLE _knndb.attributes ADD COLUMN parameter DOUBLE;  -- of its local distance

-- A location or a vector is followed by its parts, which hold its numbers and have its name in `part_of`.
ALTER TABLE _knndb.attributes ADD COLUMN parts INTEGER DEFAULT 0;
ALTER TABLE _knndb.attributes ADD COLUMN part_of VARCHAR;

-- The scale of a run whose settings name none, where that is not the one its metric has now.
ALTER TABLE _knndb.runs ADD COLUMN implied_scale VARCHAR;
ALTER TABLE _knndb.queries ADD COLUMN target DOUBLE;        -- `actual` as a number
ALTER TABLE _knndb.predictions ADD COLUMN reason VARCHAR;   -- why the query is an outlier

ALTER TABLE _knndb.models ADD COLUMN label VARCHAR;         -- NULL where format 1 leaves it in doubt
ALTER TABLE _knndb.models ADD COLUMN attributes VARCHAR[];  -- the dataset's, when it was tuned
ALTER TABLE _knndb.models ADD COLUMN baseline DOUBLE;
ALTER TABLE _knndb.models ADD COLUMN fence DOUBLE;          -- a query whose nearest example is farther is an outlier
ALTER TABLE _knndb.models ADD COLUMN calibration VARCHAR;   -- JSON

-- Where a run came from. Format 1 kept no record of that.
ALTER TABLE _knndb.runs ADD COLUMN model VARCHAR;
ALTER TABLE _knndb.runs ADD COLUMN knndb_version VARCHAR;
ALTER TABLE _knndb.runs ADD COLUMN calibration VARCHAR;     -- JSON: all that its probabilities were worked out by

-- A run of held-out examples says how they were held out, and has a measure for each fold.
ALTER TABLE _knndb.runs ADD COLUMN held_out VARCHAR;
ALTER TABLE _knndb.queries ADD COLUMN fold INTEGER DEFAULT 0;
ALTER TABLE _knndb.measures ADD COLUMN fold INTEGER DEFAULT 0;

-- True labels that came after a run was made.
CREATE TABLE _knndb.outcomes (
    run INTEGER NOT NULL,
    query INTEGER NOT NULL,
    label VARCHAR NOT NULL,
    target DOUBLE,
    appended BOOLEAN NOT NULL,         -- whether the case has become an example
    added_at TIMESTAMP NOT NULL
);

-- What was decided, in a run that was calibrated.
ALTER TABLE _knndb.votes ADD COLUMN probability DOUBLE;
ALTER TABLE _knndb.votes ADD COLUMN expected_cost DOUBLE;
ALTER TABLE _knndb.votes ADD COLUMN threshold DOUBLE;       -- the probability that puts the class in `labels`
ALTER TABLE _knndb.votes ADD COLUMN in_labels BOOLEAN;
ALTER TABLE _knndb.predictions ADD COLUMN probability DOUBLE;
ALTER TABLE _knndb.predictions ADD COLUMN expected_cost DOUBLE;
ALTER TABLE _knndb.predictions ADD COLUMN referred BOOLEAN;
ALTER TABLE _knndb.predictions ADD COLUMN labels VARCHAR;
ALTER TABLE _knndb.predictions ADD COLUMN low DOUBLE;
ALTER TABLE _knndb.predictions ADD COLUMN high DOUBLE;

-- A saved model has a measure too. What was learned for a run or a model is kept with its measure.
ALTER TABLE _knndb.measures ADD COLUMN model VARCHAR;
ALTER TABLE _knndb.measures ADD COLUMN score_weight DOUBLE;
ALTER TABLE _knndb.measures ADD COLUMN in_percent BOOLEAN;  -- whether its adjustments are of the label's logarithm
ALTER TABLE _knndb.measures ADD COLUMN stops_at_0 BOOLEAN;  -- whether an adjusted label is kept from going negative
ALTER TABLE _knndb.neighbours ADD COLUMN adjusted DOUBLE;

-- In an imputation, the value that a neighbour voted with. It stands in place of its label.
ALTER TABLE _knndb.neighbours ADD COLUMN lent VARCHAR;
ALTER TABLE _knndb.neighbours ADD COLUMN lent_number DOUBLE;

-- Learned functions of an attribute's number, in straight pieces. A missing value counts as -1e300.
CREATE TABLE _knndb.curves (
    measure INTEGER NOT NULL,
    attribute INTEGER NOT NULL,
    role VARCHAR NOT NULL,             -- distance, score or adjustment
    low DOUBLE NOT NULL,               -- the piece holds from `low` up to, but not including, `high`
    high DOUBLE NOT NULL,
    levels DOUBLE[] NOT NULL,          -- its outputs at `low`
    slopes DOUBLE[] NOT NULL
);

-- Numbers for the words in texts, or for tags. Many measures have the same ones, which are kept once under a digest.
CREATE TABLE _knndb.vocabularies (vocabulary VARCHAR NOT NULL, item VARCHAR NOT NULL, outputs DOUBLE[] NOT NULL);
CREATE TABLE _knndb.measure_vocabularies (
    measure INTEGER NOT NULL,
    attribute INTEGER NOT NULL,
    role VARCHAR NOT NULL,             -- as for a curve; in the role `distance`, the output is a word's IDF
    vocabulary VARCHAR NOT NULL
);

-- Both tables hold digests, so that a database that is passed on tells nothing of its owner's folders.
CREATE TABLE _knndb.source_files (dataset INTEGER NOT NULL, path_digest VARCHAR NOT NULL);
CREATE TABLE _knndb.loads (dataset INTEGER NOT NULL, version INTEGER NOT NULL, rows_digest VARCHAR NOT NULL);

-- Caches, so that a change to a large dataset need not count all its examples again.
CREATE TABLE _knndb.class_counts (
    dataset INTEGER NOT NULL,
    version INTEGER NOT NULL,
    label VARCHAR NOT NULL,
    size BIGINT NOT NULL,
    is_number BOOLEAN NOT NULL
);
CREATE TABLE _knndb.value_counts (
    dataset INTEGER NOT NULL,
    version INTEGER NOT NULL,
    attribute INTEGER NOT NULL,
    number DOUBLE NOT NULL,
    label VARCHAR,
    examples BIGINT NOT NULL
);

-- A dataset whose examples are Parquet files on a cluster. Of those, `examples` and `example_values` hold only a sample
-- and the neighbours of its runs. Its counts are kept for every version, and `value_counts` has its wild values too.
ALTER TABLE _knndb.versions ADD COLUMN staging VARCHAR;     -- the URL of the folder that it is under
ALTER TABLE _knndb.versions ADD COLUMN master VARCHAR;
ALTER TABLE _knndb.versions ADD COLUMN labelled BIGINT;
ALTER TABLE _knndb.versions ADD COLUMN class_count BIGINT;  -- `class_counts` lists no more than 10,000

-- A folder is recorded before Spark writes it. One that no dataset holds is to be removed.
CREATE TABLE _knndb.folders (
    url VARCHAR NOT NULL,
    role VARCHAR NOT NULL,             -- rows, index or scratch
    master VARCHAR NOT NULL,
    owner VARCHAR NOT NULL,            -- a digest of the path of the database that made it; a copy removes nothing
    held_by INTEGER,
    version INTEGER,                   -- that added it
    listing VARCHAR,                   -- a digest of its files' names and lengths
    top VARCHAR                        -- JSON: for an index, the top of its tree and its files
);

-- The boxes around the files of an index, as an Arrow stream. `measure` is a digest, or empty for the default metric.
CREATE TABLE _knndb.folder_boxes (url VARCHAR NOT NULL, measure VARCHAR NOT NULL, boxes BLOB NOT NULL);

-- ---- What format 1 stored keeps its meaning. In it, the scale of `mixed` was `range`.

UPDATE _knndb.runs
SET implied_scale = 'range'
WHERE (settings ->> 'metric') = 'mixed' AND (settings ->> 'scale') IS NULL;

UPDATE _knndb.models
SET settings = json_merge_patch(settings, '{"scale": "range"}')
WHERE coalesce(settings ->> 'metric', 'mixed') = 'mixed' AND (settings ->> 'scale') IS NULL;

UPDATE _knndb.models m
SET label = (
        SELECT min(v.label) FROM _knndb.versions v WHERE v.dataset = m.dataset HAVING count(DISTINCT lower(v.label)) = 1
    ),
    attributes = (
        SELECT list(a.name) FROM _knndb.datasets d JOIN _knndb.attributes a USING (dataset, version)
        WHERE d.dataset = m.dataset
    );

UPDATE _knndb.queries SET target = TRY_CAST(actual AS DOUBLE) WHERE isfinite(TRY_CAST(actual AS DOUBLE));
UPDATE _knndb.predictions SET reason = 'no neighbours' WHERE outlier;

-- ---- Datasets get their usual ranges, by the rule in docs/methods.md.

UPDATE _knndb.attributes a
SET usual_low = low, usual_high = high,
    known = CASE WHEN low IS NULL THEN 0 WHEN v.parent IS NULL THEN v.examples - a.missing ELSE v.rows_loaded END
FROM _knndb.versions v
WHERE v.dataset = a.dataset AND v.version = a.version;

UPDATE _knndb.attributes a
SET usual_low = usual.low, usual_high = usual.high
FROM (
    WITH scaled AS (
        SELECT dataset, version, attribute, parent
        FROM _knndb.datasets JOIN _knndb.versions USING (dataset, version) JOIN _knndb.attributes USING (dataset, version)
        WHERE known >= 20
    ),
    counted AS (
        SELECT attribute, number, count(*) AS examples
        FROM scaled
        JOIN _knndb.example_values USING (attribute)
        JOIN _knndb.examples USING (dataset, example)
        WHERE parent IS NULL AND until IS NULL AND number IS NOT NULL
        GROUP BY ALL
        UNION ALL
        SELECT attribute, number, sum(examples) FROM scaled JOIN _knndb.inherited_counts USING (attribute) GROUP BY ALL
    ),
    spaced AS (
        SELECT *, row_number() OVER rising AS position, sum(examples) OVER rising AS up_to,
            sum(examples) OVER (PARTITION BY attribute) AS total,
            coalesce(number - lag(number) OVER rising, 'Infinity') AS gap_below,
            coalesce(lead(number) OVER rising - number, 'Infinity') AS gap_above
        FROM counted
        WINDOW rising AS (PARTITION BY attribute ORDER BY number)
    ),
    centred AS (
        FROM spaced
        JOIN (SELECT attribute, min(number) AS median FROM spaced WHERE 2 * up_to >= total GROUP BY ALL) USING (attribute)
    )
    SELECT attribute, version, max(first.number) AS low, min(last.number) AS high
    FROM (FROM centred WHERE number <= median AND gap_below > 5 * (median - number)) first
    JOIN (FROM centred WHERE number >= median AND gap_above > 5 * (number - median)) last USING (attribute)
    JOIN scaled USING (attribute)
    WHERE least(first.gap_below, last.gap_above) > 5 * (last.number - first.number)
        AND last.up_to - first.up_to + first.examples >= 0.6 * first.total
        AND last.position - first.position + 1 >= 5
    GROUP BY ALL
) usual
WHERE usual.attribute = a.attribute AND usual.version = a.version;

UPDATE _knndb.measure_attributes ma
SET scale = usual_high - usual_low, low = usual_low, high = usual_high
FROM _knndb.datasets d
JOIN _knndb.attributes a USING (dataset, version)
JOIN _knndb.measures m USING (dataset)
WHERE ma.measure = m.measure AND ma.attribute = a.attribute AND m.run IS NULL AND m.metric = 'mixed'
    AND ma.kind = 'difference' AND a.declared_low IS NULL AND (usual_low > a.low OR usual_high < a.high);
