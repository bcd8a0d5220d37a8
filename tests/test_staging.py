"""A source reads the same in batches of any size as it does whole."""

import dataclasses
import errno
import random
import tempfile
from dataclasses import dataclass

import awkward
import pyarrow as pa
import pytest

from knndb import readers
from knndb.columns import plain
from knndb.columns.schema import Attribute, Conventions
from knndb.columns.summary import Summary
from knndb.columns.words import Words, text_array
from knndb.common.errors import KnnError
from knndb.common.resources import Resources
from knndb.options.sources import LoadOptions, ReadOptions
from knndb.readers import Sheet
from knndb.staging import incoming

WHOLE = 1000


@dataclass(frozen=True)
class FixedBatches(Resources):
    memory: int = 10**9
    threads: int = 2
    rows: int = WHOLE

    def batch_rows(self, columns):
        return self.rows


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(autouse=True)
def sources_are_sheets(monkeypatch):
    monkeypatch.setattr(readers, "batches", lambda sheets, *_: iter(sheets))


def sheets_of(*parts):
    """Each part is a dictionary of columns."""
    rows_before = 0
    for columns in parts:
        arrays = [cells if isinstance(cells, pa.Array) else text_array(cells) for cells in columns.values()]
        yield Sheet("the table", list(columns), arrays, rows_before=rows_before)
        rows_before += len(arrays[0])


def cut(columns, rows):
    starts = range(0, len(columns["label"]), rows)
    return sheets_of(*({name: cells[start : start + rows] for name, cells in columns.items()} for start in starts))


def joined(batches, part):
    """Part of each batch as one list. None stands for a batch in which it is all missing."""
    values = []
    for rows in batches:
        some = part(rows)
        values += [None] * len(rows) if some is None else pa.array(some, from_pandas=True).to_pylist()
    return values


def outcome(reading):
    """All that a source gives, in a form to compare; or the message of its error."""
    try:
        with reading as source:
            batches = list(source.batches())
    except KnnError as error:
        return str(error)
    found = {
        "attributes": [
            (each.name, each.type, each.compared, each.words.spellings.to_pylist()) for each in source.schema.attributes
        ],
        "conventions": source.schema.conventions,
        "facts": (source.size, source.has_ids, source.has_labels, source.notes),
    }
    for name in "ids", "labels", "targets", "positions":
        found[name] = joined(batches, lambda rows, name=name: getattr(rows, name))
    for slot in range(len(source.schema.attributes)):
        found[f"cells {slot}"] = joined(batches, lambda rows, slot=slot: rows.cells[:, slot])
        found[f"texts {slot}"] = joined(batches, lambda rows, slot=slot: rows.texts[slot])
    return found


def loading(sheets, resources=None, reading=None, **meaning):
    return incoming.new_examples(sheets, LoadOptions(**meaning), reading or ReadOptions(), resources or FixedBatches())


def random_options(rng):
    meaning = rng.choice([{}, {}, {"keep": "c0"}, {"na": ["c0=-999"]}, {"case": "keep"}, {"nominal": "c0"}])
    reading = rng.choice([{}, {}, {"dates": "day-first", "decimal": "point"}, {"decimal": "comma"}])
    return {"label": "label", "reading": ReadOptions(**reading), **meaning}


def stored_dataset(rng):
    """The layout, schema and classes of a table that loads."""
    while True:
        kinds = awkward.layout(rng)
        try:
            with loading(cut(awkward.table(rng, kinds, 60, 0), WHOLE), **random_options(rng)) as source:
                (rows,) = source.batches()
        except KnnError:
            continue
        attributes = [
            dataclasses.replace(each, key=slot, summary=Summary.of(rows.cells[:, slot]))
            for slot, each in enumerate(rows.schema.attributes)
        ]
        classes = Words.of(rows.labels.drop_null().unique(), rows.schema.conventions.keep_case)
        return kinds, dataclasses.replace(rows.schema, attributes=tuple(attributes)), classes


def check_any_batch_gives_the_same(rng, kinds, read):
    size, rows = rng.choice([(12, 1), (24, 3), (120, 50), (120, 50)])
    columns = awkward.table(rng, kinds, size, oddness=0.5)
    assert outcome(read(cut(columns, rows), FixedBatches(rows=rows))) == outcome(
        read(cut(columns, WHOLE), FixedBatches())
    )


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(60))
def test_new_examples_do_not_depend_on_the_batch(seed):
    rng = random.Random(seed)
    options = random_options(rng)
    check_any_batch_gives_the_same(rng, awkward.layout(rng), lambda sheets, means: loading(sheets, means, **options))


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(100, 130))
def test_more_examples_do_not_depend_on_the_batch(seed):
    rng = random.Random(seed)
    kinds, schema, classes = stored_dataset(rng)
    check_any_batch_gives_the_same(
        rng, kinds, lambda sheets, means: incoming.more_examples(sheets, ReadOptions(), schema, classes, means)
    )


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(200, 230))
def test_queries_do_not_depend_on_the_batch(seed):
    rng = random.Random(seed)
    kinds, schema, classes = stored_dataset(rng)
    check_any_batch_gives_the_same(
        rng, kinds, lambda sheets, means: incoming.queries(sheets, ReadOptions(), schema, lambda: classes, means)
    )


@pytest.mark.thorough
@pytest.mark.parametrize("rows", [1, 3, 50])
@pytest.mark.parametrize(
    ("name", "usual", "late", "expected"),
    [
        ("x", "1", "2.5", "'numeric'"),
        ("x", "1", "007", "'nominal'"),
        ("x", "1/2/2024", "1/13/2024", "'2024-01-02'"),
        ("x", "1.234", "1.234,5", "1234.0"),
        ("x", "1", "NA", "missing_in_text=('na',)"),
        ("x", "1", "$2", "units={'x': '$'}"),
        ("x", "1", "2 kg", "row 52: '2 kg' in column 'x' is in kg, but most"),
        ("x", "Aa", "AA", "holds both 'Aa' and 'AA'"),
        ("x", "1", "oops", "row 52: 'oops' in column 'x' is not a number."),
        ("id", "n{}", "n4", "row 5: 'n4' in column 'id' is an id that a later row repeats"),
        ("id", "n{}", None, "row 52 has no id"),
    ],
)
def test_a_late_value_counts(rows, name, usual, late, expected):
    columns = {"label": ["a"] * 52, "w": ["w"] * 52, name: [*map(usual.format, range(51)), late]}
    meaning = {"label": "label", "id": "id" if name == "id" else None}
    found = outcome(loading(cut(columns, rows), FixedBatches(rows=rows), **meaning))
    assert expected in str(found)
    assert found == outcome(loading(cut(columns, WHOLE), **meaning))


def test_sheets_may_differ_in_their_columns_and_types():
    first = {"wider": pa.array([1, 2]), "mixed": pa.array([1.5, None]), "sparse": [None, None]}
    second = {"wider": pa.array([2.5]), "mixed": ["NA"], "sparse": pa.array([7]), "late": ["a"]}
    whole = {
        "wider": pa.array([1, 2, 2.5]),
        "mixed": ["1.5", None, "NA"],
        "sparse": pa.array([None, None, 7]),
        "late": [None, None, "a"],
    }
    found = outcome(loading(sheets_of(first, second)))
    assert found["cells 0"] == [1, 2, 2.5]
    assert found == outcome(loading(sheets_of(whole)))


def test_a_stored_column_is_reread_with_its_unit():
    sheets = sheets_of({"p": ["39 mm", None]}, {"p": ["41.50 mm"]})
    found = outcome(incoming.reread(sheets, Attribute("p", "numeric"), Conventions(), ReadOptions(), FixedBatches()))
    assert found["cells 0"] == [39, None, 41.5]
    assert found["texts 0"] == [None, None, "41.50"]
    assert found["conventions"].units == {"p": "mm"}


def two_sheets():
    return sheets_of({"x": ["1"], "y": ["a"]}, {"x": ["2"], "y": ["b"]})


def test_only_a_staged_source_reports_progress_and_uses_a_folder(temporary):
    reports = []
    resources = FixedBatches(progress=lambda *report: reports.append(report))
    with loading(sheets_of({"x": ["1", "2"]}), resources):
        assert not reports
        assert not list(temporary.glob("knndb-*"))
    with loading(two_sheets(), resources) as source:
        assert reports == [("Profiling", 0, 2), ("Profiling", 1, 2), ("Profiling", 2, 2)]
        assert list(temporary.glob("knndb-*"))
        assert len(list(source.batches())) == len(list(source.batches())) == 2
    assert not list(temporary.glob("knndb-*"))


def test_ctrl_c_leaves_no_folder(temporary):
    def interrupted():
        yield from two_sheets()
        assert list(temporary.glob("knndb-*"))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), loading(interrupted()):
        pass
    assert not list(temporary.glob("knndb-*"))


def test_a_full_temporary_disk_is_explained(temporary, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pa.ipc.RecordBatchStreamWriter, "write_batch", full)
    assert "set TMPDIR" in outcome(loading(two_sheets()))
    assert not list(temporary.glob("knndb-*"))


@pytest.mark.parametrize("forms", [["{:.0f}", "{:03.0f}"], ["{:.0f}", "{:.0e}"], ["{}", "{:.3f}", "{:+g}", "{:#.0f}"]])
def test_a_text_is_kept_unless_its_number_spells_it(forms):
    rng = random.Random(0)
    sizes = [rng.uniform(-1, 1) * 10 ** rng.randint(-6, 12) for _ in range(5000)]
    written = [rng.choice(forms).format(round(size, rng.randint(0, 17))) for size in sizes]
    texts = text_array(["1.5", *written, "0", "-0", "00", None])[1:]
    numbers = plain.parsed(texts)
    expected = [
        None if text == usual and (number == 0 or 1e-4 <= abs(number) < 1e10) else text
        for text, usual, number in zip(texts.to_pylist(), plain.usual_texts(numbers).to_pylist(), numbers, strict=True)
    ]
    assert plain.unusual_texts(texts, numbers).to_pylist() == expected


def test_a_few_values_are_found_among_many_words():
    words = Words.of(text_array([f"w{code}" for code in range(5000)]), keep_case=False)
    assert words.codes(text_array(["W7", "other", "w7", "w4999"]), keep_case=False).tolist() == [7, -1, 7, 4999]
