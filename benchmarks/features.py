"""Every other feature, through the API and the command line, on a small and a ten times larger input."""

import shlex
import tempfile
from pathlib import Path

import numpy as np
from common import KNNDB, arguments, clustered, header, process, row, timed

import knndb

SIZES = 20_000, 200_000
LOAD_OPTIONS = {
    "d": {"keep": ["town"]},
    "gaps": {},
    "codes": {"nominal": ["code"]},
    "texts": {"text": ["title"], "tags": ["tags"]},
    "places": {"location": {"place": ["lat", "lon"]}},
    "vectors": {},
    "prices": {},
    "kinds": {},
}
SEARCHES = [
    *(("d", {"metric": metric}) for metric in ("mixed", "euclidean", "hamming", "chebyshev", "hvdm", "learned")),
    ("d", {"metric": "cosine", "weights": "numbers"}),
    ("d", {"scale": "rank"}),
    ("d", {"k": 200}),
    ("d", {"radius": 0.01}),
    ("d", {"vote": "fuzzy", "memberships": "keller"}),
    ("d", {"where": "example.town = query.town"}),
    ("d", {"where": "example.x0 < query.x0 - 0.1"}),
    ("d", {"model": "five"}),
    ("d", {"model": "fifty"}),
    ("d", {"model": "fifty", "refer": 0.3, "coverage": 0.9}),
    ("gaps", {}),
    ("gaps", {"metric": "gower"}),
    *((name, {}) for name in ("codes", "texts", "places", "vectors")),
]
SELECTS = [
    "FROM neighbour_values WHERE run = 'r' AND query = '7'",
    "FROM contributions WHERE run = 'r' AND query = '7'",
    "FROM nearest('d', MAP {'x0': '0.5', 'c0': 'v1'})",
]


def as_words(options):
    return " ".join(f"{'-' * min(len(key), 2)}{key} {shlex.quote(str(value))}" for key, value in options.items())


def features(queries):
    """The words of each command, and the same thing through the API."""
    for name, options in SEARCHES:
        yield (
            f"classify {name} {name}.parquet {as_words(options)}",
            lambda db, name=name, options=options: db.classify(name, queries[name], **options),
        )
    yield (
        "regress prices prices.parquet --model adjusted --coverage 0.9",
        lambda db: db.regress("prices", queries["prices"], model="adjusted", coverage=0.9),
    )
    yield "impute gaps gaps.parquet", lambda db: db.impute("gaps", queries["gaps"])
    yield "evaluate d", lambda db: db.evaluate("d")
    yield "evaluate d --vdm", lambda db: db.evaluate("d", vdm=True)
    yield "tune d", lambda db: db.tune("d")
    yield "models show d fifty", lambda db: db.models.show("d", "fifty")
    yield "explain r 7", lambda db: db.explain("r", 7)
    yield "runs score r", lambda db: db.runs.score("r")
    yield "audit d", lambda db: db.audit("d")
    yield (
        "weights learn d w --replace --method relieff",
        lambda db: db.weights.learn("d", "w", method="relieff", replace=True),
    )
    for name, options in [
        ("d", {"method": "medoid"}),
        ("d", {"method": "medoid", "metric": "euclidean"}),
        ("kinds", {"method": "medoid"}),
        ("d", {"method": "cnn"}),
    ]:
        yield (
            f"prototypes {name} p --replace {as_words(options)}",
            lambda db, name=name, options=options: db.prototypes(name, "p", replace=True, **options),
        )
    yield "datasets export d -o out.csv", lambda db: db.datasets.export("d")
    for select in SELECTS:
        yield f'sql "{select}"', lambda db, select=select: db.sql(select)


def phrases(rng, size, words, vocabulary, separator):
    """Of words whose frequencies fall as they do in a language."""
    drawn = rng.zipf(1.2, (size, words)) % vocabulary
    return [separator.join(f"w{word}" for word in phrase) for phrase in drawn]


def tables(size, seed):
    rng, plain = np.random.default_rng(seed), clustered(size, 6, 4, seed)
    numbers = plain.filter(like="x").to_numpy()
    return {
        "d": plain.assign(town=[f"town{number}" for number in rng.integers(0, 300, size)]),
        "gaps": plain.drop(columns="label").mask(rng.random((size, 10)) < 0.05).assign(label=plain.label),
        "codes": plain.assign(code=[f"code{number}" for number in rng.integers(0, 50_000, size)]),
        "texts": plain.assign(title=phrases(rng, size, 8, 20_000, " "), tags=phrases(rng, size, 3, 100, "|")),
        "places": plain.assign(lat=40 + 10 * plain.x0, lon=10 * plain.x1).drop(columns=["x0", "x1"]),
        "vectors": plain[["c0", "label"]].assign(vector=list(numbers @ np.random.default_rng(0).normal(size=(6, 32)))),
        "prices": plain.assign(label=numbers @ np.arange(6) + rng.normal(0, 0.3, size)),
        "kinds": plain.assign(label=[f"kind{number}" for number in rng.integers(0, size // 100, size)]),
    }


def measure(given, size, folder):
    queries, path = tables(size // 20, 1), folder / "knndb.duckdb"
    with knndb.open(path) as db:
        for name, table in tables(size, 0).items():
            db.load(name, table, label="label", **LOAD_OPTIONS[name])
            queries[name].to_parquet(folder / f"{name}.parquet")
        db.weights.set("d", "numbers", c0=0, c1=0, c2=0, c3=0)
        db.classify("d", queries["d"], run="r")
        db.tune("d", metric="learned", k=5, save="five")
        db.tune("d", metric="learned", k=50, save="fifty")
        db.tune("prices", regress=True, metric="learned", adjust=True, k=20, save="adjusted")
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
