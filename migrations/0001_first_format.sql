-- The tables behind the public views. They have no key constraints: those make a load five times
-- dearer, and each command already writes in one transaction under the file's lock.

CREATE TABLE _knndb.datasets (
    dataset INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    version INTEGER NOT NULL
);

-- Every change to a dataset adds a version; rows that a run refers to are never changed.
CREATE TABLE _knndb.versions (
    dataset INTEGER NOT NULL,
    version INTEGER NOT NULL,
    token VARCHAR NOT NULL,            -- names this version in caches, across databases
    label VARCHAR,
    conventions VARCHAR NOT NULL,      -- JSON: how files are read
    examples BIGINT NOT NULL,
    rows_loaded BIGINT NOT NULL,       -- where the row numbers of an append continue
    parent VARCHAR,                    -- for prototypes, the dataset whose statistics they keep
    created_at TIMESTAMP NOT NULL
);

-- One row for each attribute of each version. `attribute` changes only when its values do.
CREATE TABLE _knndb.attributes (
    dataset INTEGER NOT NULL,
    version INTEGER NOT NULL,
    position INTEGER NOT NULL,
    attribute INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    type VARCHAR NOT NULL,
    compared BOOLEAN NOT NULL,
    distance VARCHAR,
    declared_low DOUBLE,
    declared_high DOUBLE,
    low DOUBLE,
    high DOUBLE,
    deviation DOUBLE,
    missing BIGINT NOT NULL
);

-- The values of a nominal attribute, or the levels of an ordinal one.
CREATE TABLE _knndb.words (
    attribute INTEGER NOT NULL,
    code INTEGER NOT NULL,
    spelling VARCHAR NOT NULL,
    folded VARCHAR NOT NULL
);

-- A user's own distances between the words of an attribute.
CREATE TABLE _knndb.word_distances (
    attribute INTEGER NOT NULL,
    query_code INTEGER NOT NULL,
    example_code INTEGER NOT NULL,
    distance DOUBLE NOT NULL
);

-- An example belongs to the versions from `since` up to, but not including, `until`.
-- Relabelling ends its row and adds another with the same `example`.
CREATE TABLE _knndb.examples (
    dataset INTEGER NOT NULL,
    example INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    label VARCHAR,
    target DOUBLE,                     -- the label as a number
    draw BIGINT NOT NULL,              -- decides among ties that must be cut
    since INTEGER NOT NULL,
    until INTEGER,
    run INTEGER                        -- set for a centroid that one run made for itself
);

-- The attribute-value rows. A word's number is its code. `value` is the text, where the number or its
-- word would not spell it as it was written. A missing value has neither.
CREATE TABLE _knndb.example_values (
    attribute INTEGER NOT NULL,
    example INTEGER NOT NULL,
    value VARCHAR,
    number DOUBLE
);

-- How often each value stood with each label in the parent of a dataset of prototypes.
CREATE TABLE _knndb.inherited_counts (
    attribute INTEGER NOT NULL,
    number DOUBLE NOT NULL,
    label VARCHAR,
    examples BIGINT NOT NULL
);

-- The search index is a cache: its tables live in the schema _knndb_index, and can be rebuilt.
CREATE SCHEMA _knndb_index;
CREATE TABLE _knndb.indexes (
    dataset INTEGER NOT NULL,
    description VARCHAR NOT NULL       -- JSON
);

CREATE TABLE _knndb.weight_sets (
    dataset INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    recipe VARCHAR                     -- JSON: how it was learned, so that validation can learn it again
);

CREATE TABLE _knndb.weights (
    dataset INTEGER NOT NULL,
    weight_set VARCHAR NOT NULL,
    attribute VARCHAR NOT NULL,
    weight DOUBLE NOT NULL,
    learned BOOLEAN NOT NULL
);

CREATE TABLE _knndb.models (
    dataset INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    task VARCHAR NOT NULL,
    settings VARCHAR NOT NULL,         -- JSON
    scored_by VARCHAR NOT NULL,
    score DOUBLE NOT NULL
);

-- A measure is a metric with its scales and weights worked out. Each run has one, and each
-- dataset has one for each metric, for the macro `nearest`.
CREATE TABLE _knndb.measures (
    measure INTEGER NOT NULL,
    dataset INTEGER NOT NULL,
    run INTEGER,
    metric VARCHAR NOT NULL,
    form VARCHAR NOT NULL,             -- sum, largest or cosine
    power DOUBLE NOT NULL,
    average BOOLEAN NOT NULL,
    skip BOOLEAN NOT NULL
);

CREATE TABLE _knndb.measure_attributes (
    measure INTEGER NOT NULL,
    attribute INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    weight DOUBLE NOT NULL,
    scale DOUBLE NOT NULL,
    gap DOUBLE,                        -- the least distance to a missing value; NULL skips it
    low DOUBLE,                        -- the ends of the range, where they can widen the gap
    high DOUBLE
);

-- What stands in for a value: its quantile, or its class shares. Number -1 is a word never seen.
CREATE TABLE _knndb.measure_coordinates (
    measure INTEGER NOT NULL,
    attribute INTEGER NOT NULL,
    number DOUBLE NOT NULL,
    coordinates DOUBLE[] NOT NULL
);

CREATE TABLE _knndb.runs (
    run INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    dataset INTEGER NOT NULL,
    version INTEGER NOT NULL,
    task VARCHAR NOT NULL,
    settings VARCHAR NOT NULL,         -- JSON
    queries BIGINT NOT NULL,
    created_at TIMESTAMP NOT NULL
);

-- The lists follow the attributes' positions, and hold what example_values does. A word never seen has the number -1.
CREATE TABLE _knndb.queries (
    run INTEGER NOT NULL,
    query INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    actual VARCHAR,
    texts VARCHAR[],
    numbers DOUBLE[] NOT NULL
);

CREATE TABLE _knndb.neighbours (
    run INTEGER NOT NULL,
    query INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    example INTEGER NOT NULL,
    distance DOUBLE NOT NULL,
    vote DOUBLE
);

CREATE TABLE _knndb.votes (
    run INTEGER NOT NULL,
    query INTEGER NOT NULL,
    label VARCHAR NOT NULL,
    score DOUBLE NOT NULL,
    share DOUBLE NOT NULL
);

CREATE TABLE _knndb.predictions (
    run INTEGER NOT NULL,
    query INTEGER NOT NULL,
    label VARCHAR,
    estimate DOUBLE,
    confidence DOUBLE,
    neighbours INTEGER NOT NULL,
    nearest DOUBLE,
    outlier BOOLEAN NOT NULL
);
