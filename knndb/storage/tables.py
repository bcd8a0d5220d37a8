"""knndb's own tables. The migrations make them and say what they mean; a test holds the two together."""

from typing import Any

import sqlalchemy as sa

SCHEMA = "_knndb"
metadata = sa.MetaData(schema=SCHEMA)

_INTEGER, _BIGINT, _DOUBLE = sa.Integer(), sa.BigInteger(), sa.Double[float]()
_TEXT, _BOOLEAN, _TIMESTAMP = sa.String(), sa.Boolean(), sa.TIMESTAMP()
_TEXTS, _DOUBLES = sa.ARRAY(_TEXT), sa.ARRAY(_DOUBLE)


def _table(table: str, /, **columns: sa.types.TypeEngine[Any]) -> sa.Table:
    return sa.Table(table, metadata, *(sa.Column(name, kind) for name, kind in columns.items()))


# ---- Datasets

datasets = _table("datasets", dataset=_INTEGER, name=_TEXT, version=_INTEGER)
versions = _table(
    "versions",
    dataset=_INTEGER,
    version=_INTEGER,
    token=_TEXT,
    label=_TEXT,
    conventions=_TEXT,
    examples=_BIGINT,
    rows_loaded=_BIGINT,
    parent=_TEXT,
    created_at=_TIMESTAMP,
    staging=_TEXT,
    master=_TEXT,
    labelled=_BIGINT,
    class_count=_BIGINT,
)
attributes = _table(
    "attributes",
    dataset=_INTEGER,
    version=_INTEGER,
    position=_INTEGER,
    attribute=_INTEGER,
    name=_TEXT,
    type=_TEXT,
    compared=_BOOLEAN,
    distance=_TEXT,
    parameter=_DOUBLE,
    parts=_INTEGER,
    part_of=_TEXT,
    declared_low=_DOUBLE,
    declared_high=_DOUBLE,
    missing=_BIGINT,
    known=_BIGINT,
    mean=_DOUBLE,
    deviation=_DOUBLE,
    low=_DOUBLE,
    high=_DOUBLE,
    usual_low=_DOUBLE,
    usual_high=_DOUBLE,
)
words = _table("words", attribute=_INTEGER, code=_INTEGER, spelling=_TEXT, folded=_TEXT)
word_distances = _table(
    "word_distances", attribute=_INTEGER, query_code=_INTEGER, example_code=_INTEGER, distance=_DOUBLE
)
source_files = _table("source_files", dataset=_INTEGER, path_digest=_TEXT)
loads = _table("loads", dataset=_INTEGER, version=_INTEGER, rows_digest=_TEXT)
indexes = _table("indexes", dataset=_INTEGER, description=_TEXT)
folders = _table(
    "folders",
    url=_TEXT,
    role=_TEXT,
    master=_TEXT,
    owner=_TEXT,
    held_by=_INTEGER,
    version=_INTEGER,
    listing=_TEXT,
    top=_TEXT,
)
folder_boxes = _table("folder_boxes", url=_TEXT, measure=_TEXT, boxes=sa.BLOB())

# ---- Examples

examples = _table(
    "examples",
    dataset=_INTEGER,
    example=_INTEGER,
    name=_TEXT,
    label=_TEXT,
    target=_DOUBLE,
    draw=_BIGINT,
    since=_INTEGER,
    until=_INTEGER,
    run=_INTEGER,
)
example_values = _table("example_values", attribute=_INTEGER, example=_INTEGER, value=_TEXT, number=_DOUBLE)
class_counts = _table("class_counts", dataset=_INTEGER, version=_INTEGER, label=_TEXT, size=_BIGINT, is_number=_BOOLEAN)
value_counts = _table(
    "value_counts",
    dataset=_INTEGER,
    version=_INTEGER,
    attribute=_INTEGER,
    number=_DOUBLE,
    label=_TEXT,
    examples=_BIGINT,
)
inherited_counts = _table("inherited_counts", attribute=_INTEGER, number=_DOUBLE, label=_TEXT, examples=_BIGINT)

# ---- Weights, models and measures

weight_sets = _table("weight_sets", dataset=_INTEGER, name=_TEXT, recipe=_TEXT)
weights = _table("weights", dataset=_INTEGER, weight_set=_TEXT, attribute=_TEXT, weight=_DOUBLE, learned=_BOOLEAN)
models = _table(
    "models",
    dataset=_INTEGER,
    name=_TEXT,
    task=_TEXT,
    settings=_TEXT,
    label=_TEXT,
    attributes=_TEXTS,
    scored_by=_TEXT,
    score=_DOUBLE,
    baseline=_DOUBLE,
    fence=_DOUBLE,
    calibration=_TEXT,
)
measures = _table(
    "measures",
    measure=_INTEGER,
    dataset=_INTEGER,
    run=_INTEGER,
    metric=_TEXT,
    form=_TEXT,
    power=_DOUBLE,
    average=_BOOLEAN,
    skip=_BOOLEAN,
    model=_TEXT,
    fold=_INTEGER,
    score_weight=_DOUBLE,
    in_percent=_BOOLEAN,
    stops_at_0=_BOOLEAN,
)
measure_attributes = _table(
    "measure_attributes",
    measure=_INTEGER,
    attribute=_INTEGER,
    kind=_TEXT,
    weight=_DOUBLE,
    scale=_DOUBLE,
    gap=_DOUBLE,
    low=_DOUBLE,
    high=_DOUBLE,
)
measure_coordinates = _table(
    "measure_coordinates", measure=_INTEGER, attribute=_INTEGER, number=_DOUBLE, coordinates=_DOUBLES
)
curves = _table(
    "curves",
    measure=_INTEGER,
    attribute=_INTEGER,
    role=_TEXT,
    low=_DOUBLE,
    high=_DOUBLE,
    levels=_DOUBLES,
    slopes=_DOUBLES,
)
vocabularies = _table("vocabularies", vocabulary=_TEXT, item=_TEXT, outputs=_DOUBLES)
measure_vocabularies = _table(
    "measure_vocabularies", measure=_INTEGER, attribute=_INTEGER, role=_TEXT, vocabulary=_TEXT
)

# ---- Runs

runs = _table(
    "runs",
    run=_INTEGER,
    name=_TEXT,
    dataset=_INTEGER,
    version=_INTEGER,
    task=_TEXT,
    settings=_TEXT,
    implied_scale=_TEXT,
    model=_TEXT,
    knndb_version=_TEXT,
    held_out=_TEXT,
    calibration=_TEXT,
    queries=_BIGINT,
    created_at=_TIMESTAMP,
)
queries = _table(
    "queries",
    run=_INTEGER,
    query=_INTEGER,
    name=_TEXT,
    actual=_TEXT,
    target=_DOUBLE,
    texts=_TEXTS,
    numbers=_DOUBLES,
    fold=_INTEGER,
)
neighbours = _table(
    "neighbours",
    run=_INTEGER,
    query=_INTEGER,
    rank=_INTEGER,
    example=_INTEGER,
    distance=_DOUBLE,
    vote=_DOUBLE,
    adjusted=_DOUBLE,
    lent=_TEXT,
    lent_number=_DOUBLE,
)
votes = _table(
    "votes",
    run=_INTEGER,
    query=_INTEGER,
    label=_TEXT,
    score=_DOUBLE,
    share=_DOUBLE,
    probability=_DOUBLE,
    expected_cost=_DOUBLE,
    threshold=_DOUBLE,
    in_labels=_BOOLEAN,
)
predictions = _table(
    "predictions",
    run=_INTEGER,
    query=_INTEGER,
    label=_TEXT,
    estimate=_DOUBLE,
    confidence=_DOUBLE,
    neighbours=_INTEGER,
    nearest=_DOUBLE,
    outlier=_BOOLEAN,
    reason=_TEXT,
    probability=_DOUBLE,
    expected_cost=_DOUBLE,
    referred=_BOOLEAN,
    labels=_TEXT,
    low=_DOUBLE,
    high=_DOUBLE,
)
outcomes = _table(
    "outcomes", run=_INTEGER, query=_INTEGER, label=_TEXT, target=_DOUBLE, appended=_BOOLEAN, added_at=_TIMESTAMP
)
