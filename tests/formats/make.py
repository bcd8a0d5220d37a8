"""Writes the fixture for the newest format: a database, and what its views show. Run it once per migration."""

import gzip
import json
import tempfile
from pathlib import Path

import knndb
from knndb.storage import formats

CASES = [
    dict(zip(["ref", "weight", "meal", "town", "seen", "note", "outcome"], row, strict=True))
    for row in [
        ("a", "60.50", "full", "Oslo", "2024-01-02", "first", "over"),
        ("b", "75", "snack", "Bergen", "2024-01-09", "", "under"),
        ("c", "?", "none", "oslo", "2024-02-01", "", "over"),
        ("d", "72", "snack", "Bergen", "", "", "under"),
        ("e", "58", "none", "Oslo", "2024-03-03", "", "under"),
        ("f", "90", "full", "Voss", "2024-03-04", "", ""),
    ]
]


def fill(db):
    db.load("cases", CASES[:5], label="outcome", id="ref", keep=["note"], ordinal={"meal": ["none", "snack", "full"]})
    db.weights.set("cases", "mine", weight=2)
    db.classify(
        "cases", query={"weight": 61, "town": "Molde"}, k=2, vdm=True, scale="rank", weights="mine", run="first"
    )
    db.load("cases", CASES[5:], append=True)
    db.examples.relabel("cases", {"e": "over"})
    db.attributes.set("cases", "town", table=[{"a": "Oslo", "b": "Bergen", "distance": 0.5}])
    db.classify("cases", CASES[:1], prototypes="centroid", run="second")
    db.tune("cases", folds=2, k=1, save="best")
    db.prototypes("cases", "few", method="medoid")


def main():
    stem = Path(__file__).with_name(str(len(formats.migrations())))
    with tempfile.TemporaryDirectory() as folder:
        with knndb.open(path := Path(folder, "fixture.duckdb")) as db:
            fill(db)
            db.compact()
            views = db.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal ORDER BY ALL")["view_name"]
            tables = {view: db.sql(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM {view} ORDER BY ALL") for view in views}
        stem.with_suffix(".duckdb.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    shown = {
        view: {"columns": table.columns, "rows": [list(row.values()) for row in table]}
        for view, table in tables.items()
    }
    stem.with_suffix(".json").write_text(
        "{\n" + ",\n".join(f"{json.dumps(view)}: {json.dumps(rows)}" for view, rows in shown.items()) + "\n}\n"
    )


if __name__ == "__main__":
    main()
