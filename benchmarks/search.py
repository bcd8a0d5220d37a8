"""knndb beside scikit-learn, SciPy and faiss: the five nearest, with every index built beforehand."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import peers
from common import arguments, clustered, fashion, header, public, row, split, timed
from script import fitted_pipeline

import knndb

REPEATS = 5
ROUNDS, TURN = 8, 20  # of single queries
PATIENCE = 5  # seconds; a slower peer is timed on fewer queries, and its time is scaled up


def workloads(data):
    for name, metric in [
        ("adult", "mixed"), ("adult", "heom"), ("diamonds", "mixed"),
        ("connect-4", "hamming"), ("letter", "heom"), ("shuttle", "heom"),
    ]:  # fmt: skip
        yield name, metric, lambda name=name: public(data, name), None
    yield "1M points", "euclidean", lambda: clustered(1_050_000, 4), 50_000
    yield "Fashion-MNIST", "euclidean", fashion, 6000
    for name, metric in (
        ("bank-marketing", "mixed"),
        ("mushroom", "hamming"),
        ("pendigits", "euclidean"),
        ("letter", "mixed"),
    ):
        yield name, metric, lambda name=name: public(data, name), None


def time_knndb(examples, queries, metric, task):
    with tempfile.TemporaryDirectory() as folder, knndb.open(Path(folder, "bench.duckdb")) as db:
        building, _ = timed(lambda: db.load("d", examples, label="label"))
        asked = queries.drop(columns="label")
        times = [timed(lambda: getattr(db, task)("d", asked, k=peers.K, metric=metric))[0] for _ in range(1 + REPEATS)]
        found = db.sql(
            "SELECT min(distance, 5) AS five FROM neighbours WHERE run = 'run-1' GROUP BY query ORDER BY query::INTEGER"
        )
    return building, times[0], float(np.median(times[1:])), np.array(found["five"])


def time_peer(build, examples, queries, power):
    building, search = timed(lambda: build(examples, power))
    search(queries[:50])
    guess = timed(lambda: search(queries[:200]))[0] / 200
    count = len(queries) if guess * len(queries) < 2 * PATIENCE else max(200, int(PATIENCE / guess))
    runs = [timed(lambda: search(queries[:count]))]
    runs += [timed(lambda: search(queries[:count])) for _ in range(min(REPEATS - 1, int(PATIENCE / runs[0][0])))]
    return building, float(np.median([seconds for seconds, _ in runs])) * len(queries) / count, runs[0][1]


def one_query(examples, queries):
    """Each gets the query as it likes it best, and they take turns, so that the machine's moods fall on all alike."""
    asked, pipeline = queries.drop(columns="label"), fitted_pipeline(examples)
    times = []
    with tempfile.TemporaryDirectory() as folder, knndb.open(Path(folder, "bench.duckdb")) as db:
        db.load("d", examples, label="label")
        for first in range(0, ROUNDS * TURN, TURN):
            frames = [asked[at : at + 1] for at in range(first, first + TURN)]
            records = asked[first : first + TURN].to_dict("records")
            theirs = [timed(partial(pipeline.predict, frame))[0] for frame in frames]
            ours = [
                [timed(partial(db.classify, "d", query=record, save=save))[0] for record in records]
                for save in (False, True)
            ]
            times += zip(theirs, *ours, strict=True)
    pipeline_ms, unsaved, stored = (1000 * np.median(times, axis=0)).tolist()
    print()
    header("one query on adult", "pipeline, ms", "unsaved, ms", "stored, ms", "× unsaved", "× stored")
    row("median", pipeline_ms, unsaved, stored, pipeline_ms / unsaved, pipeline_ms / stored)


def main():
    given = arguments(__doc__, peers=1, seed=21)
    header(
        "data",
        "metric",
        "knndb",
        "first call",
        "scikit-learn",
        "cKDTree",
        "faiss",
        "× scikit-learn",
        "× fastest",
        "build: knndb, cKDTree",
    )
    for name, metric, make, count in workloads(given.data):
        if not given.wants(f"{name} {metric}") or (frame := make()) is None:
            continue
        examples, queries = split(frame, count, given.seed)
        building, first, ours, distances = time_knndb(
            examples, queries, metric, "regress" if name == "diamonds" else "classify"
        )
        if not given.peers:
            row(name, metric, ours, first, building)
            continue
        matrices, seconds, cells, builds = peers.encode(examples, queries, metric), [], [], []
        for build in (
            peers.scikit_learn,
            peers.kd_tree,
            peers.faiss_binary if metric == "hamming" else peers.faiss_flat,
        ):
            built, taken, found = time_peer(build, *matrices, power=1 if metric == "mixed" else 2)
            theirs = peers.true_distance(found, metric, frame.shape[1] - 1)
            # faiss works in single precision, and loses digits near 0.
            slack = 3e-3 * max(1, distances.mean()) if build is peers.faiss_flat else 1e-7
            np.testing.assert_allclose(
                distances[: len(theirs)], theirs, rtol=1e-7, atol=slack, err_msg=f"{name}, {build.__name__}"
            )
            seconds.append(taken)
            builds.append(built)
            cells.append(f"{taken:.3g}{'*' * (len(found) < len(queries))}")
        row(
            name,
            metric,
            ours,
            first,
            *cells,
            seconds[0] / ours,
            min(seconds) / ours,
            f"{building:.2g}, {builds[1]:.2g}",
        )
    print("\nSeconds. * timed on fewer queries and scaled. All distances agree.")
    adult = public(given.data, "adult")
    if adult is not None and given.wants("one query"):
        one_query(*split(adult, seed=given.seed))


if __name__ == "__main__":
    main()
