"""Every other feature, through the API and the command line, on a small and a ten times larger input."""

import shlex
import tempfile
from pathlib import Path

import numpy as np
from common import KNNDB, arguments, clustered, header, process, row, timed

import knndb
from knndb.options.settings import CHOICES

SIZES = 20_000, 200_000
VIEWS = ("example_values", "query_values", "neighbours", "neighbour_values", "votes", "predictions", "contributions")


def searches():
    yield from (
        ("classify", "d", {"metric": metric}) for metric in CHOICES["metric"] if metric not in ("cosine", "minkowski")
    )
    yield "classify", "d", {"metric": "minkowski", "p": 3}
    yield "classify", "d", {"metric": "cosine", "weights": "numbers"}
    for options in (
        {"scale": "rank"}, {"vdm": True}, {"weights": "numbers"}, {"k": 200}, {"radius": 0.01},
        {"vote": "dudani"}, {"vote": "inverse"},
        {"vote": "fuzzy", "memberships": "keller"}, {"prototypes": "centroid"}, {"prototypes": "medoid"},
        {"where": "example.town = query.town"}, {"where": "example.x0 < query.x0 - 0.1"},
    ):  # fmt: skip
        yield "classify", "d", options
    yield "classify", "d", {"model": "best"}
    yield from (("classify", "gaps", {"metric": metric}) for metric in ("mixed", "gower"))
    yield "classify", "codes", {}


def features(queries):
    """The words of each command, and the same thing through the API."""
    for verb, name, options in searches():
        words = [
            f"{'-' * min(len(key), 2)}{key}" + f" {shlex.quote(str(value))}" * (value is not True)
            for key, value in options.items()
        ]
        yield (
            f"{verb} {name} {name}.parquet {' '.join(words)}",
            lambda db, name=name, options=options: db.classify(name, queries[name], **options),
        )
    yield "evaluate d", lambda db: db.evaluate("d")
    yield "evaluate d --vdm", lambda db: db.evaluate("d", vdm=True)
    yield "tune d", lambda db: db.tune("d")
    yield "models show d best", lambda db: db.models.show("d", "best")
    yield "audit d", lambda db: db.audit("d")
    for method in "mutual-info", "relieff", "nca":
        yield (
            f"weights learn d w --replace --method {method}",
            lambda db, method=method: db.weights.learn("d", "w", method=method, replace=True),
        )
    for method in "centroid", "medoid", "cnn", "enn":
        yield (
            f"prototypes d p --replace --method {method}",
            lambda db, method=method: db.prototypes("d", "p", method=method, replace=True),
        )
    yield "datasets export d -o out.csv", lambda db: db.datasets.export("d")
    selects = [
        f"FROM {view} WHERE "
        + ("dataset = 'd' AND example = '7'" if view == "example_values" else "run = 'r' AND query = '7'")
        for view in VIEWS
    ]
    for select in *selects, "FROM nearest('d', MAP {'x0': '0.5', 'c0': 'v1'})":
        yield f'sql "{select}"', lambda db, select=select: db.sql(select)


def tables(size, seed):
    rng, plain = np.random.default_rng(seed), clustered(size, 6, 4, seed)
    gaps = plain.drop(columns="label").mask(rng.random((size, 10)) < 0.05).assign(label=plain.label)
    codes = plain.assign(code=[f"code{number}" for number in rng.integers(0, 50_000, size)])
    return {
        "d": plain.assign(town=[f"town{number}" for number in rng.integers(0, 300, size)]),
        "gaps": gaps,
        "codes": codes,
    }


def measure(given, size, folder):
    queries, path = tables(size // 20, 1), folder / "knndb.duckdb"
    with knndb.open(path) as db:
        for name, table in tables(size, 0).items():
            db.load(name, table, label="label", keep=["town"] * (name == "d"), nominal=["code"] * (name == "codes"))
            queries[name].to_parquet(folder / f"{name}.parquet")
        db.weights.set("d", "numbers", c0=0, c1=0, c2=0, c3=0)
        db.classify("d", queries["d"], run="r")
        db.tune("d", metric="learned", save="best")
    for command, call in features(queries):
        if given.wants(command):
            with knndb.open(path) as db:
                through_api, _ = timed(lambda call=call: call(db))
            yield command, through_api, process(KNNDB, *shlex.split(command), cwd=folder)[0]


if __name__ == "__main__":
    options = arguments(__doc__)
    header("command", *(f"{way}, {size:,}" for size in SIZES for way in ("API", "CLI")))
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        for (command, *on_small), (_, *on_large) in zip(
            measure(options, SIZES[0], Path(small)), measure(options, SIZES[1], Path(large)), strict=True
        ):
            row(f"`{command.strip()}`", *on_small, *on_large)
