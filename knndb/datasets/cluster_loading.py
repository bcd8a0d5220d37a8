"""Loads a source on a cluster. All its files are written first, and one transaction then makes them the dataset's."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

from knndb.cluster import boxes, counts, indexing, rows
from knndb.cluster.folders import checked, listings
from knndb.cluster.reading import LISTS, Opened
from knndb.cluster.source import ClusterSource
from knndb.columns.inference import infer_schema
from knndb.columns.rows import Conversion, settle_examples
from knndb.columns.schema import Conventions, Schema
from knndb.columns.words import Words
from knndb.common import limits
from knndb.common.errors import KnnError
from knndb.common.text import Names
from knndb.datasets import loading, model_measures, versions
from knndb.examples.on_cluster import ClusterTraining, Portable
from knndb.examples.reading import Selection
from knndb.index.layout import WIDE
from knndb.options.sources import LoadOptions, ReadOptions
from knndb.spark.link import Frame, Spark
from knndb.spark.urls import without_wildcards
from knndb.storage import folders, index_tables, measures, sources
from knndb.storage.datasets import Dataset, OnCluster
from knndb.storage.folders import Folder
from knndb.storage.store import Store

_STEPS = ("Reading", "Profiling", "Storing", "Counting", "Indexing")


@dataclass(frozen=True)
class Loaded:
    training: ClusterTraining
    size: int  # of the source
    notes: list[str]


@dataclass(frozen=True)
class _Written:
    """A version that is whole on the cluster, and that the database does not have yet."""

    portable: Portable
    new_records: Frame
    digest: str
    rows_url: str
    index_url: str
    index: indexing.Built
    taken_in: list[str]


def check_suits(meaning: LoadOptions) -> None:
    for option in "text", "tags":
        for name in getattr(meaning, option):
            raise _no_items(name, option)


def _no_items(name: str, kind: str) -> KnnError:
    return KnnError(f"A dataset on a cluster cannot compare {name!r} as {kind}. Leave it out with --ignore.")


@dataclass(frozen=True)
class ClusterLoad:
    spark: Spark
    store: Store
    place: OnCluster
    source: Opened
    reading: ReadOptions

    def create(self, name: str, meaning: LoadOptions, replaced: Dataset | None) -> Loaded:
        self._check_columns(meaning)
        scratch, file = self._staged(None)
        conversion = settle_examples(file, infer_schema(file, meaning), Words())
        for attribute in (each for each in conversion.schema.attributes if each.has_items):
            raise _no_items(attribute.name, attribute.type)
        dataset = versions.planned(self.store, name, conversion.schema, replaced)
        written = self._written(dataset, file, conversion, scratch, held=[], check=lambda *_: None)
        return Loaded(self._commit(written, None, replaces=replaced is not None), file.size, file.sheet.notes)

    def append(self, before: ClusterTraining, schema: Schema, again: bool) -> Loaded:
        held = checked(self.spark, self.store, before.dataset)
        scratch, file = self._staged(schema.conventions)
        conversion = settle_examples(file, schema, before.class_words)

        def check(converted: Frame, earlier: Frame, digest: str) -> None:
            if conversion.id_position is not None:
                relations = {"examples": counts.as_stored(earlier, before.dataset), "ids": converted}
                taken = self.spark.sql("examples/named", relations, selection=Selection.of(before.dataset))
                loading.refuse_taken(self.spark.collect(taken.orderBy("example").limit(1)))
            elif not again:
                loading.refuse_repeat(before, digest)

        dataset = before.dataset.next_version(schema=conversion.schema)
        written = self._written(dataset, file, conversion, scratch, held, check)
        return Loaded(self._commit(written, before.dataset, replaces=False), file.size, file.sheet.notes)

    def _check_columns(self, meaning: LoadOptions) -> None:
        ignored = Names(meaning.ignore, "column")
        for name in (each for each in self.source.with_lists if ignored.get(each) is None):
            raise KnnError(f"Column {name!r} cannot be read: {LISTS}. Leave it out with --ignore.")
        attributes = (
            self.source.width - len(meaning.ignore) - sum(each is not None for each in (meaning.label, meaning.id))
        )
        if attributes > WIDE:
            raise KnnError(
                f"A dataset on a cluster has at most {WIDE} attributes, and {self.source.origin} has {attributes:,}."
            )

    def _reserved(self, role: str) -> str:
        return folders.reserve(self.store, self.place.staging, self.place.master, role)

    def _report(self, step: str) -> None:
        self.store.resources.report(step, _STEPS.index(step), len(_STEPS))

    def _staged(self, usual: Conventions | None) -> tuple[str, ClusterSource]:
        self._report("Reading")
        # A folder that Spark cannot reach must not be recorded, since it could never be cleared.
        self.spark.listing([f"{without_wildcards(self.place.staging)}/knndb-probe"])
        scratch = self._reserved(folders.SCRATCH)
        file = ClusterSource(self.spark, self.source, scratch, self.reading, usual)
        self._report("Profiling")
        return scratch, file

    def _written(
        self,
        dataset: Dataset,
        file: ClusterSource,
        conversion: Conversion,
        scratch: str,
        held: list[Folder],
        check: Callable[[Frame, Frame, str], None],
    ) -> _Written:
        spark, size = self.spark, dataset.size + file.size
        if size > limits.CLUSTER_EXAMPLES:
            raise KnnError(f"That makes {size:,} examples; the limit is {limits.CLUSTER_EXAMPLES:,}.")
        self._report("Storing")
        earlier_rows = [folder.url for folder in held if folder.role == folders.ROWS]
        earlier = rows.read(spark, rows.EXAMPLES, earlier_rows) if held else None
        new = rows.NewRows(spark, dataset, file, conversion, scratch)
        converted = new.converted()
        digest = new.digest(converted)
        check(converted, earlier, digest)
        drawn, rows_url = new.drawn(converted, earlier), self._reserved(folders.ROWS)
        new.write(drawn, rows_url)

        self._report("Counting")
        all_rows = [*earlier_rows, rows_url]
        all_values = rows.read(spark, rows.VALUES, all_rows) if held else None
        schema = counts.with_statistics(spark, dataset, rows.read(spark, rows.VALUES, [rows_url]), all_values)

        self._report("Indexing")
        tops, index_url = indexing.tops_of(held), self._reserved(folders.INDEX)
        taken_in = indexing.to_take_in(tops, file.size)
        records = indexing.joined(schema, [drawn, *map(spark.read, taken_in)])
        indexed = file.size + sum(tops[url].examples for url in taken_in)
        index = indexing.build(spark, self.store, schema, records, indexed, index_url)

        points = indexing.joined(schema, [spark.read(url) for url in [*tops, index_url] if url not in taken_in])
        dataset = dataclasses.replace(dataset, schema=schema, size=size, rows_loaded=size, cluster=self.place)
        portable = counts.counted(spark, dataset, rows.read(spark, rows.EXAMPLES, all_rows), points)
        return _Written(portable, drawn, digest, rows_url, index_url, index, taken_in)

    def _commit(self, written: _Written, previous: Dataset | None, replaces: bool) -> ClusterTraining:
        store, dataset = self.store, written.portable.dataset
        assert dataset.cluster is not None
        sample = counts.sample(self.spark, dataset.schema, written.new_records, dataset.size, dataset.cluster.labelled)
        digests = listings(self.spark, [written.rows_url, written.index_url])
        if digests is None:
            raise KnnError(f"What Spark wrote to {self.place.staging} was removed before the load could end.")
        with store.transaction():
            if replaces:
                versions.empty(store, dataset)
                index_tables.drop(store, dataset.key)
                measures.drop(store, dataset.key, run=None, model=None)
            for url in written.taken_in:
                folders.release(store, url=url)
            training = written.portable.write(store, previous)
            training.keep(sample)
            folders.hold(store, written.rows_url, dataset.key, dataset.version, digests[0])
            folders.hold(
                store, written.index_url, dataset.key, dataset.version, digests[1], written.index.top.to_json()
            )
            folders.write_boxes(store, written.index_url, boxes.FOR_DEFAULT_METRIC, written.index.boxes)
            sources.record_rows(store, dataset, written.digest)
            model_measures.refresh(training)
        return training
