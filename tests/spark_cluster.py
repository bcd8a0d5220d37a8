"""Spark on loopback, for the tests and the benchmark: a session, a standalone cluster, and a Connect server."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

LOOPBACK = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
_DRIVER = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


def on_spark(master, staging="staging"):
    """The options that send a command there."""
    return ["--engine", "spark", "--master", master, "--staging", staging]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def own_session(**settings):
    from pyspark.sql import SparkSession

    os.environ.update(LOOPBACK)
    usual = {"spark.sql.shuffle.partitions": "4", "spark.sql.warehouse.dir": tempfile.gettempdir()}
    builder = SparkSession.builder.master("local[2]").config(map=_DRIVER | usual | settings)
    builder.getOrCreate().stop()  # it may be one that knndb started in an earlier test
    with builder.appName("the user's own").getOrCreate() as session:
        yield session


@contextlib.contextmanager
def connect_server():
    """Yields its URL."""
    port = free_port()
    settings = _DRIVER | {"spark.connect.grpc.binding.address": "127.0.0.1", "spark.connect.grpc.binding.port": port}
    options = [word for setting, value in settings.items() for word in ("--conf", f"{setting}={value}")]
    server = "org.apache.spark.sql.connect.service.SparkConnectServer"
    with _running("spark-submit", "--master", "local[2]", *options, "--class", server, "spark-internal"):
        deadline = time.monotonic() + 120
        while not _answers(port):
            assert time.monotonic() < deadline, "the server did not come up"
            time.sleep(0.3)
        yield f"sc://127.0.0.1:{port}"


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def daemon(kind, *arguments):
    return _running("spark-class", f"org.apache.spark.deploy.{kind}", "--host", "127.0.0.1", *arguments)


@contextlib.contextmanager
def _running(program, *arguments):
    import pyspark

    home = Path(pyspark.__file__).parent
    command = [home / "bin" / program, *map(str, arguments)]
    environment = LOOPBACK | {"SPARK_HOME": str(home), "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    ) as child:
        try:
            yield child
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


@contextlib.contextmanager
def standalone(workers, folder):
    """A master with one-core workers on loopback. Yields its URL and the workers' processes."""
    port, web = free_port(), free_port()
    url = f"spark://127.0.0.1:{port}"

    def alive():
        with (
            contextlib.suppress(OSError, ValueError),
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{web}/json/") as page,
        ):
            return json.load(page)["aliveworkers"]

    with contextlib.ExitStack() as stack:
        stack.enter_context(daemon("master.Master", "--port", port, "--webui-port", web))
        sizes = ["--cores", 1, "--memory", "2g", "--webui-port", 0]
        children = [
            stack.enter_context(daemon("worker.Worker", *sizes, "--work-dir", folder / f"worker{at}", url))
            for at in range(workers)
        ]
        deadline = time.monotonic() + 120
        while alive() != workers:
            assert time.monotonic() < deadline, "the cluster did not come up"
            time.sleep(0.3)
        yield url, children
