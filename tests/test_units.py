"""Numbers with a unit or a currency."""

import dataclasses

import pytest
from conftest import write

import knndb
from knndb.columns import inference


def column(*values):
    return [{"p": value, "y": label} for value, label in zip(values, "abcdef", strict=False)]


@pytest.mark.parametrize(
    "form",
    ["{} mm", "{}g", "USD {}", "{} kr", "R$ {}", "Rs.{}", "{}\N{NO-BREAK SPACE}€", "{} km/h", "{}°C", "{} m2", "{} s"],
)
def test_numbers_with_one_unit(db, form):
    values = [form.format(number) for number in ("39.1", "-2", "3,750.5")]
    assert not db.load("d", column(*values, "NA", "7"), label="y").notes
    assert db.datasets.export("d")["p"] == [39.1, -2, 3750.5, None, 7]
    for value in values[0], "39.1":
        assert db.classify("d", query={"p": value}, k=1)["nearest"] == [0]


def test_a_unit_has_several_spellings(db):
    db.load("d", column("1 year", "2 years", "3 yrs"), label="y")
    assert db.datasets.export("d")["p"] == [1, 2, 3]


@pytest.mark.parametrize(
    "form", ["A{}", "v{}", "{}rd", "{}B", "{}A", "{}G", "19{}0s", "Room {}", "town{}", "CAD{}", "R{}"]
)
def test_codes_stay_nominal(db, form):
    assert db.load("d", column(*map(form.format, (3, 4, 5))), label="y")["type"][0] == "nominal"


@pytest.mark.parametrize(
    ("stored", "later", "message"),
    [
        (["10", "20", "80"], "80%", "in %, .* no unit"),
        (["39", "40"], "3.9 cm", "in cm, .* no unit"),
        (["$1500", "$20"], "¥1500", r"in ¥, .* in \$"),
        (["39 mm", "40 mm"], "3.9 cm", "in cm, .* in mm"),
        (["5%", "9%"], "5 kg", "in kg, .* in %"),
    ],
)
def test_another_unit_is_an_error_that_names_both(db, stored, later, message):
    db.load("d", column(*stored), label="y")
    db.load("prices", column(*stored), label="p")
    for name in "d", "prices":
        with pytest.raises(knndb.KnnError, match=message):
            db.neighbours(name, query={"p": later, "y": "a"})
        with pytest.raises(knndb.KnnError, match=message):
            db.load(name, column(later), append=True)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["39 mm", "3.9 cm"], "row 2.*in cm, .* in mm"),
        (["$1", "€2"], r"in €, .* in \$"),
        (["3750", "3.7 kg", "3800"], "row 2.*in kg, .* no unit"),
    ],
)
def test_mixed_units_are_an_error_unless_they_are_words(db, values, message):
    with pytest.raises(knndb.KnnError, match=message):
        db.load("d", column(*values), label="y")
    assert db.load("d", column(*values), label="y", nominal="p")["type"][0] == "nominal"
    db.load("classes", column(*values), label="p")
    assert db.classify("classes", column(*values), k=1)["prediction"] == values


def test_a_kept_column_of_mixed_units_is_text(db):
    assert db.load("d", column("39 mm", "3.9 cm"), keep="p")["type"][0] == "nominal"


def test_signs_that_a_spreadsheet_leaves_out_of_its_numbers(db):
    db.load("d", [{"rate": 0.15, "price": 15}, {"rate": 0.8, "price": 20}])
    shown = write("shown.csv", "rate,price\n15%,$15\n")
    assert db.neighbours("d", shown, k=1)["distance"] == [0]
    db.load("d", shown, append=True)
    with pytest.raises(knndb.KnnError, match=r"in €, .* in \$"):
        db.neighbours("d", query={"price": "€15"})


def test_words_made_numeric_keep_their_unit(db):
    db.load("d", column("39 mm", "41 mm"), label="y", nominal="p")
    db.attributes.set("d", "p", type="numeric")
    assert db.classify("d", query={"p": "42 mm"}, k=1)["prediction"] == ["b"]


def test_a_dataset_that_recorded_no_units_takes_any_sign(db, monkeypatch):
    def without_units(*arguments):
        schema = infer_schema(*arguments)
        return dataclasses.replace(schema, conventions=dataclasses.replace(schema.conventions, records_units=False))

    infer_schema = inference.infer_schema
    monkeypatch.setattr(inference, "infer_schema", without_units)
    db.load("d", column("150%", "900%"), label="y")
    for value in "900%", "$9", "9":
        assert db.classify("d", query={"p": value}, k=1)["nearest"] == [0]
    with pytest.raises(knndb.KnnError, match="in cm"):
        db.classify("d", query={"p": "9 cm"})
