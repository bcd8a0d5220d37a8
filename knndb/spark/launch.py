"""Starts Spark, or says within a bounded time why it cannot."""

import functools
import os
import shutil
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from knndb.common.errors import KnnError, UsageError
from knndb.spark.failures import reason

LOCAL = "local[*]"
_CONNECT = "sc://"
_USUAL_PORTS = {"spark": 7077, "sc": 15002}
_CONNECT_SECONDS = 5
_OURS = "knndb"


def is_on_this_machine(master: str) -> bool:
    return master.startswith("local") or urlsplit(master).hostname in ("127.0.0.1", "localhost", "::1")


def is_connect(session: Any) -> bool:
    return ".connect." in type(session).__module__


def usual_master() -> str:
    return os.environ.get("SPARK_REMOTE") or LOCAL


def master_of(session: Any) -> str:
    return _CONNECT + session.client._builder.endpoint if is_connect(session) else str(session.sparkContext.master)


def without_credentials(master: str) -> str:
    """Those of Spark Connect are parameters of its URL."""
    return master.partition(";")[0]


def programs_own_session() -> Any:
    """None unless the program has started one by itself."""
    running = _running_session()
    is_ours = running is not None and not is_connect(running) and running.sparkContext.appName == _OURS
    return None if is_ours else running


def session_for(master: str) -> Any:
    """A session that knndb starts stays up for later calls, since starting one takes seconds."""
    from pyspark.sql import SparkSession

    if master.startswith(_CONNECT):
        _check_master(master)
        return _connect_session(master)
    running = _running_session()
    if running is not None:
        if master_of(running) == master:
            return running
        if programs_own_session() is not None:
            raise KnnError(f"This program already runs Spark on {master_of(running)}. Pass that session as spark=.")
        running.stop()
    _check_java()
    _check_master(master)
    builder = SparkSession.builder.master(master).appName(_OURS).config(map=_configuration(master))
    try:
        return builder.getOrCreate()
    except Exception as error:  # py4j and pyspark share no base class
        if "stopped SparkContext" in str(error):  # it gave up on registering
            raise KnnError(f"The Spark master {master} does not answer. Check --master.") from error
        raise KnnError(f"Spark could not start on {master}: {reason(error)}") from error


@contextmanager
def active_session_kept() -> Iterator[None]:
    """`createDataFrame` makes its session the program's active one, which would hide the program's own views."""
    from pyspark.sql import SparkSession

    active = SparkSession._activeSession
    try:
        yield
    finally:
        SparkSession._activeSession = active


@functools.cache
def _connect_session(master: str) -> Any:
    """Not by the builder, which would make it the program's default session."""
    from pyspark.sql.connect.session import SparkSession

    return SparkSession(master)


def _running_session() -> Any:
    """Whichever thread started it."""
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        session = SparkSession.active()
    except PySparkRuntimeError:
        return None
    if is_connect(session):
        return None if session.is_stopped else session
    context = session.sparkContext._jsc
    return session if context and not context.sc().isStopped() else None


def _configuration(master: str) -> dict[str, str]:
    quiet = Path(__file__).with_name("log4j2.properties").as_uri()
    configuration = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={quiet}",
    }
    if is_on_this_machine(master):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        configuration.update({"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"})
    if master.startswith(("local", "spark://")) and os.name == "posix":
        # Over TCP, a worker's JVM and its Python can stall for ever once both have filled the other's buffer.
        configuration["spark.python.unix.domain.socket.enabled"] = "true"
    if master.startswith("local"):
        configuration["spark.driver.memory"] = "3g"
    return configuration


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        raise KnnError("Spark needs Java 17 or later. Install it, and put `java` on the PATH or set JAVA_HOME.")


def _check_master(master: str) -> None:
    """Spark itself would retry for minutes."""
    master = without_credentials(master)
    usual_port = _USUAL_PORTS.get(master.partition("://")[0])
    if usual_port is None or "," in master:
        return
    try:
        address = urlsplit(master)
        socket.create_connection((address.hostname, address.port or usual_port), _CONNECT_SECONDS).close()
    except ValueError as error:
        raise UsageError(f"--master takes a URL such as spark://host:7077, not {master!r}.") from error
    except OSError as error:
        raise KnnError(
            f"The Spark master {master} does not answer ({error.strerror or error}). Check --master."
        ) from error
