"""`explain -o case.html`."""

import html
import importlib.util
import re
from pathlib import Path

import pytest
from conftest import NEW_PENGUINS, PENGUINS, run

MARKUP = '<script>alert("{{ 7 * 7 }}")</script>'


def words(page):
    return " ".join(html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def test_the_page_has_the_answer_its_reasons_and_its_origin_and_fetches_nothing(stored):
    run("classify penguins examples/new_penguins.csv --run careful --coverage 0.9 --refer 0.001")
    assert run("explain careful 1 -o case.html").output == ""
    page = Path("case.html").read_text()
    for expected in (
        "Predicted species: Gentoo",
        "The chance that this is right is",
        "To be right 90% of the time, allow for: Gentoo",
        "A person should decide",
        "say in the answer 20% 20% 20% 20% 20%",
        "Run careful, made on",
        "penguins, version 1",
    ):
        assert expected in words(page)
    assert [address[:5] for address in re.findall(r'(?:src|href)="([^"]*)"', page)] == ["data:", "data:"]
    assert "Only `explain`" in run("runs list -o runs.html", 2).stderr


def test_a_number_has_its_range_its_adjustments_and_its_model(db):
    db.load("masses", PENGUINS, label="body_mass_g")
    db.tune("masses", regress=True, metric="learned", k=20, adjust=True, save="best")
    why = db.explain(db.regress("masses", query={"species": "Gentoo"}, model="best", coverage=0.8), 1)
    text = words(why.to_html())
    assert f"between {why.low:,.0f} and {why.high:,.0f}" in text
    assert "Adjustments" in text
    assert "Model best" in text
    assert f"These are 5 of the {len(why.neighbours)} past cases" in text


@pytest.mark.parametrize(
    ("task", "options", "expected"),
    [
        ("neighbours", {}, "The most similar past cases"),
        ("classify", {"radius": 0}, "No past case was similar enough"),
        ("classify", {"prototypes": "centroid"}, "Predicted species: Gentoo"),
    ],
)
def test_every_kind_of_run_has_a_page_even_without_pictures(penguins, task, options, expected, monkeypatch):
    why = penguins.explain(getattr(penguins, task)("penguins", NEW_PENGUINS, **options), 1)
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "matplotlib" else find_spec(name))
    assert expected in words(why.to_html())
    assert "<img" not in why.to_html()


def test_a_filled_gap_is_named_after_its_attribute(penguins):
    filled = penguins.impute("penguins", {"bill_length_mm": 50, "body_mass_g": 5700})
    assert "Predicted sex: male" in words(penguins.explain(filled, "1:sex").to_html())


def test_users_text_stays_text(db):
    examples = [
        {"id": f"{MARKUP}{at}", f"a{MARKUP}": f"{MARKUP} {at % 2}", MARKUP: MARKUP[at % 2 :]} for at in range(6)
    ]
    db.load(MARKUP, examples, label=MARKUP, text=[f"a{MARKUP}"])
    page = db.explain(db.classify(MARKUP, examples[:1], run=MARKUP), f"{MARKUP}0").to_html()
    assert "<script" not in page
    assert f"Predicted {MARKUP}: {MARKUP}" in words(page)
