"""`knndb serve` beside a scikit-learn pipeline behind the same framework: clients that each send single queries."""

import asyncio
import contextlib
import itertools
import json
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import uvicorn
from common import KNNDB, arguments, header, public, row, split
from fastapi import FastAPI
from script import fitted_pipeline

import knndb

CLIENTS, WARMING_UP = 32, 200
MANY_CLIENTS, READINGS = 400, 10


def serve_the_pipeline(path, port):
    """In FastAPI's usual way, on a pool of threads. It stores nothing."""
    app, pipeline = FastAPI(), fitted_pipeline(pd.read_pickle(path))

    @app.post("/datasets/d/classify")
    def classify(body: dict):
        queries = pd.DataFrame(body["queries"]).fillna(np.nan)
        return {"results": [{"prediction": each} for each in pipeline.predict(queries)]}

    uvicorn.run(app, port=port, log_level="warning", timeout_keep_alive=60)


@contextlib.contextmanager
def started(command, folder):
    """The command ends in its port, which is added."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*command, str(port)], cwd=folder) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield port, server
        finally:
            server.terminate()


def as_request(query):
    body = json.dumps({"queries": [query]}).encode()
    head = "POST /datasets/d/classify HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


async def client(port, requests, seconds):
    """It speaks just enough HTTP, so as to leave the cores to the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for request in requests:
        start = time.perf_counter()
        writer.write(request)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        assert head.startswith(b"http/1.1 200"), body
        seconds.append(time.perf_counter() - start)
    writer.close()


async def under_load(port, all_requests, count, clients=CLIENTS):
    """Answers a second, and the median and 99th percentile of the wait in milliseconds."""
    requests, seconds, start = itertools.islice(all_requests, count), [], time.perf_counter()
    await asyncio.gather(*(client(port, requests, seconds) for _ in range(clients)))
    return count / (time.perf_counter() - start), *np.percentile(seconds, [50, 99]) * 1000


def resident_megabytes(server):
    return int(Path(f"/proc/{server.pid}/status").read_text().partition("VmRSS:")[2].split()[0]) // 1000


def stored_answers(folder):
    with knndb.open(folder / "knndb.duckdb") as db:
        return db.sql("SELECT count(*) AS answers FROM predictions")["answers"][0]


def speed(folder, requests, count):
    header("server", "answers a second", "median, ms", "99th percentile, ms")
    peer = [sys.executable, Path(__file__).resolve(), "pipeline", "examples.pickle"]
    for name, command in ("scikit-learn", peer), ("knndb", [KNNDB, "serve", "--port"]):
        with started(command, folder) as (port, _):
            asyncio.run(under_load(port, requests, WARMING_UP))
            row(name, *(f"{figure:.0f}" for figure in asyncio.run(under_load(port, requests, count))))
    assert stored_answers(folder) == WARMING_UP + count


def memory(folder, requests, count):
    header("requests", "answers a second", "resident MB")
    with started([KNNDB, "serve", "--port"], folder) as (port, server):
        for reading in range(1, READINGS + 1):
            rate, *_ = asyncio.run(under_load(port, requests, count // READINGS, MANY_CLIENTS))
            row(f"{reading * count // READINGS:,}", f"{rate:.0f}", resident_megabytes(server))


def main():
    given = arguments(__doc__, requests=1000, many=100_000)
    adult = public(given.data, "adult")
    if adult is None:
        return
    examples, queries = split(adult)
    records = json.loads(queries.drop(columns="label").to_json(orient="records"))
    requests = itertools.cycle(map(as_request, records))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        examples.to_pickle(folder / "examples.pickle")
        with knndb.open(folder / "knndb.duckdb") as db:
            db.load("d", examples, label="label")
        if given.wants("speed"):
            speed(folder, requests, given.requests)
        if given.wants("memory"):
            memory(folder, requests, given.many)


if __name__ == "__main__":
    if sys.argv[1:2] == ["pipeline"]:
        serve_the_pipeline(sys.argv[2], int(sys.argv[3]))
    else:
        main()
