"""One command's use of Spark: its own session, and the few things that it asks of that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

import pyarrow as pa

from knndb.common.errors import KnnError
from knndb.spark import failures, launch
from knndb.spark.calls import Calls
from knndb.spark.urls import without_wildcards
from knndb.storage import templates

_T = TypeVar("_T")
Frame = Any  # a DataFrame, classic or of Spark Connect. Only what both have is used, with columns named by text

_SETTINGS = {
    "spark.sql.variable.substitute": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "32",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.maxRecordsPerFile": "0",
    # A broadcast goes through the driver, and so do rows that are made part of a plan.
    "spark.sql.autoBroadcastJoinThreshold": "2m",
    "spark.sql.execution.arrow.localRelationThreshold": "0",
    # A row may hold a whole file, or a whole batch of examples.
    "spark.sql.execution.arrow.maxBytesPerBatch": "16m",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "65536",
    "spark.sql.inMemoryColumnarStorage.batchSize": "16",
}
_PARQUET = {"compression": "zstd", "parquet.writer.version": "PARQUET_2_0", "parquet.block.size": str(32 << 20)}
_FEWEST_TASKS = 4


class Spark:
    def __init__(self, master: str | None, given: Any, usual_master: str | None, calls: Calls) -> None:
        self._given = given or (None if master else launch.programs_own_session())
        self._calls = calls
        self.master = launch.master_of(self._given) if self._given else master or usual_master or launch.usual_master()

    @property
    def is_started(self) -> bool:
        return "shared_session" in vars(self)

    @cached_property
    def shared_session(self) -> Any:
        """The program's, with its tables and views. Nothing is changed in it."""
        session = self._given or self._calls.make(lambda: launch.session_for(self.master))
        self._calls.watch(session)
        return session

    @cached_property
    def session(self) -> Any:
        shared = self.shared_session
        session = self.run(shared.newSession)
        self._calls.watch(session)
        self.run(lambda: _configure(session, {**_of_file_systems(shared), **_SETTINGS}))
        return session

    @cached_property
    def tasks(self) -> int:
        """How many keep every core busy."""
        last = self.session.range(1_000_000).selectExpr("spark_partition_id() AS task").selectExpr("max(task)")
        return max(_FEWEST_TASKS, 2 * (int(self.run(last.first)[0]) + 1))

    def configure(self, settings: Mapping[str, object]) -> None:
        session = self.session
        self.run(lambda: _configure(session, settings))

    def run(self, action: Callable[[], _T]) -> _T:
        """Whatever may start a job goes through here, so that it can be cancelled."""
        return self._calls.make(action)

    def frame(self, rows: pa.Table) -> Frame:
        session = self.session
        with launch.active_session_kept():
            return self.run(lambda: session.createDataFrame(rows))

    def sql(self, template: str, relations: Mapping[str, Frame] | None = None, /, **context: Any) -> Frame:
        """A SQL file's rows. It reads `relations` by their names, and those that it was given before."""
        for name, frame in (relations or {}).items():
            self.name(name, frame)
        session, statement = self.session, templates.render(template, "spark", **context)
        return self.run(lambda: session.sql(statement))

    def name(self, name: str, frame: Frame) -> None:
        self.run(lambda: frame.createOrReplaceTempView(name))

    def collect(self, frame: Frame) -> pa.Table:
        return self.run(frame.toArrow)

    @contextmanager
    def keeping(self, frame: Frame) -> Iterator[Frame]:
        """For a block that reads the rows more than once. They wait on disk, which leaves the heap to the tasks."""
        from pyspark import StorageLevel

        kept = frame.persist(StorageLevel.DISK_ONLY)
        try:
            yield kept
        finally:
            with suppress(KnnError), failures.explained():
                self.run(kept.unpersist)

    def read(self, *urls: str) -> Frame:
        reader = self.session.read
        return self.run(lambda: reader.parquet(*map(without_wildcards, urls)))

    def files(self, patterns: Sequence[str]) -> Frame:
        """A row for each file at or below these: path, length and content. The content is read only if it is used."""
        reader = self.session.read.format("binaryFile").option("recursiveFileLookup", "true")
        return self.run(lambda: reader.load(list(patterns)))

    def listing(self, patterns: Sequence[str]) -> pa.Table | None:
        """The path and the length of each of those files, or None if a pattern matches nothing."""
        try:
            return self.collect(self.files(patterns).select("path", "length")).sort_by("path")
        except Exception as error:  # py4j and pyspark share no base class
            if failures.is_absence(error):
                return None
            raise

    def write(self, frame: Frame, url: str, by: Sequence[str] = (), options: Mapping[str, str] | None = None) -> None:
        """As Parquet, to a folder that does not exist yet."""
        writer = frame.write.partitionBy(*by) if by else frame.write
        self.run(lambda: writer.options(**_PARQUET).options(**(options or {})).parquet(url))

    def discard(self, url: str) -> None:
        """Remove a folder after a failure, which a second one must not hide."""
        with suppress(KnnError), failures.explained():
            self.remove(url)

    def remove(self, url: str) -> None:
        """A folder, with all that it holds."""
        session = self.session
        if not launch.is_connect(session):
            path = session._jvm.org.apache.hadoop.fs.Path(url)
            system = path.getFileSystem(session._jsparkSession.sessionState().newHadoopConf())
            if not self.run(lambda: system.delete(path, True) or not system.exists(path)):
                raise KnnError(f"{url} could not be removed.")
            return
        if self.listing([without_wildcards(url)]) is None:
            return
        # Spark Connect cannot delete. Writing no rows in a folder's place leaves it empty.
        nothing = session.range(0).selectExpr("id", "id AS part").write.partitionBy("part").mode("overwrite")
        options = {"partitionOverwriteMode": "static", "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false"}
        self.run(lambda: nothing.options(**options).parquet(url))


def _of_file_systems(session: Any) -> dict[str, str]:
    """The settings by which a session reaches its files, which a new one does not inherit."""
    return {setting: value for setting, value in session.conf.getAll.items() if setting.startswith("fs.")}


def _configure(session: Any, settings: Mapping[str, object]) -> None:
    for setting, value in settings.items():
        session.conf.set(setting, str(value))
