"""Starts Spark, or says within a bounded time why it cannot."""

import os
import shutil
import socket
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from knndb.common.errors import KnnError, UsageError, first_line

LOCAL = "local[*]"
_CONNECT_SECONDS = 5
_OURS = "knndb"


def is_on_this_machine(master: str | None) -> bool:
    return (master or LOCAL).startswith("local") or urlsplit(master).hostname in ("127.0.0.1", "localhost", "::1")


def session_for(master: str | None) -> Any:
    """A session that knndb starts stays up for later calls, since starting one takes seconds."""
    from pyspark.sql import SparkSession

    running = _running_session()
    if running is not None:
        context = running.sparkContext
        is_ours = context.appName == _OURS
        if context.master == (master or (LOCAL if is_ours else context.master)) and not context._jsc.sc().isStopped():
            return running
        if not is_ours:
            raise KnnError(f"This program already runs Spark on {context.master}. Pass that session as spark=.")
        running.stop()
    _check_java()
    _check_master(master or LOCAL)
    builder = SparkSession.builder.master(master or LOCAL).appName(_OURS).config(map=_configuration(master))
    try:
        return builder.getOrCreate()
    except Exception as error:  # py4j and pyspark share no base class
        if "stopped SparkContext" in str(error):  # it gave up on registering
            raise KnnError(f"The Spark master {master} does not answer. Check --master.") from error
        raise KnnError(f"Spark could not start on {master or LOCAL}: {reason(error)}") from error


def _running_session() -> Any:
    """Whichever thread started it."""
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        session = SparkSession.active()
    except PySparkRuntimeError:
        return None
    return session if session.sparkContext._jsc else None  # its context was stopped


def _configuration(master: str | None) -> dict[str, str]:
    quiet = Path(__file__).with_name("log4j2.properties").as_uri()
    configuration = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={quiet}",
    }
    if is_on_this_machine(master):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        configuration.update({"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"})
    if (master or LOCAL).startswith("local"):
        configuration["spark.driver.memory"] = "3g"
    return configuration


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        raise KnnError("Spark needs Java 17 or later. Install it, and put `java` on the PATH or set JAVA_HOME.")


def _check_master(master: str) -> None:
    """Spark itself would retry a standalone master for a minute."""
    if not master.startswith("spark://") or "," in master:
        return
    try:
        address = urlsplit(master)
        socket.create_connection((address.hostname, address.port or 7077), _CONNECT_SECONDS).close()
    except ValueError as error:
        raise UsageError(f"--master takes a URL such as spark://host:7077, not {master!r}.") from error
    except OSError as error:
        raise KnnError(
            f"The Spark master {master} does not answer ({error.strerror or error}). Check --master."
        ) from error


def reason(error: BaseException) -> str:
    """The line of a Java stack trace that says what went wrong."""
    lines = str(error).splitlines()
    return next((line.removeprefix(": ") for line in lines if line.startswith(": ")), first_line(error))[:300]
