"""Folders that a killed job has left on a cluster that cannot be reached."""

import sys

import pytest

import knndb
from knndb.storage import folders


def test_compact_fails_while_a_folder_cannot_be_erased(penguins, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with penguins._workspace.using(writes=True) as store:
        url = folders.reserve(store, "file:///staging", "local[*]", folders.SCRATCH)
    for _ in range(2):  # it is not forgotten
        with pytest.raises(knndb.KnnError, match=f"The file is compacted, but {url} stays"):
            penguins.compact()
    assert penguins.datasets.show("penguins").examples == 344
