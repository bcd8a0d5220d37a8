"""Turns Spark's errors, with their stack traces from Java and from the workers, into one line."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from knndb.common.errors import KnnError, first_line

_REFUSAL = re.compile(r'knndb refuses (".*?[^\\]")\.')
_NO_MODULE = re.compile(r"No module named '(\w+)")
_CAUSES = {
    "spark.driver.maxResultSize": "The result is too large for Spark's driver. Use fewer queries at a time, or --into.",
    "Checksum error": "A file has been altered since Spark wrote it. Put it back, or load again with --replace.",
    "No FileSystem for scheme": "Spark has no connector for that kind of URL. For S3, use s3a:// and add hadoop-aws",
}


class RefusalError(Exception):
    """Carries a worker's `KnnError` through Spark, which hands on only the text of an error."""

    def __init__(self, error: KnnError) -> None:
        super().__init__(f"knndb refuses {json.dumps(str(error))}.")


@contextmanager
def explained() -> Iterator[None]:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    for logger in "SQLQueryContextLogger", "DataFrameQueryContextLogger":
        logging.getLogger(logger).disabled = True
    try:
        yield
    except (Py4JError, PySparkException, ConnectionError) as error:
        raise KnnError(_explanation(error)) from error


def _explanation(error: Exception) -> str:
    text = str(error)
    refusal = _REFUSAL.search(text)
    if refusal:
        return str(json.loads(refusal[1]))
    lacking = _NO_MODULE.search(text)
    if lacking:
        return (
            f"The Python of Spark's workers lacks {lacking[1]}. Install knndb[spark] on each worker, "
            "and name that Python in PYSPARK_PYTHON before Spark starts."
        )
    for sign, cause in _CAUSES.items():
        if sign in text:
            return f"{cause.rstrip('.')}. ({reason(error)})"
    return f"The Spark job failed, and nothing was stored: {reason(error)}"


def is_absence(error: Exception) -> bool:
    """Whether a path that was to be read is not there."""
    return "PATH_NOT_FOUND" in str(error)


def reason(error: BaseException) -> str:
    """The line of a stack trace that says what went wrong."""
    lines = str(error).strip().splitlines()
    if "Traceback (most recent call last):" in lines:
        return next((line for line in reversed(lines) if re.match(r"[\w.]+(Error|Exception)\b", line)), lines[-1])[:300]
    return next((line.removeprefix(": ") for line in lines if line.startswith(": ")), first_line(error))[:300]
