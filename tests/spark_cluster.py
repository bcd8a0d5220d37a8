"""A standalone Spark cluster on loopback, for a test and for the benchmark."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

LOOPBACK = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def daemon(kind, *arguments):
    import pyspark

    home = Path(pyspark.__file__).parent
    command = [
        home / "bin" / "spark-class",
        f"org.apache.spark.deploy.{kind}",
        "--host",
        "127.0.0.1",
        *map(str, arguments),
    ]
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
