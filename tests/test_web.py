"""The review pages in a real browser, and the routes under generated requests. Screenshots go to build/screenshots."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, rows, run
from serving import server

import knndb

pytestmark = pytest.mark.web
MARKUP = "<img src=x onerror=document.write(1)>/&#?"
PHONE, DESK = {"width": 360, "height": 740}, {"width": 1100, "height": 800}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """No page may complain in the console, or fetch anything but itself."""
    page, complaints = browser.new_page(viewport=DESK), []
    page.on("console", lambda message: "status of 4" in message.text or complaints.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
    yield page
    page.close()
    assert complaints == []


@pytest.fixture
def address(stored):
    with server() as (address, _):
        yield address


def photograph(page, name):
    for device, size in ("phone", PHONE), ("desk", DESK):
        page.set_viewport_size(size)
        page.screenshot(path=ROOT / "build" / "screenshots" / f"{name}-{device}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


def tab_to(page, target):
    for _ in range(80):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"the keyboard does not reach {target}")


def press_enter_on(page, target):
    tab_to(page, target)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def listed(page):
    return page.locator("tbody th").all_inner_texts()


def test_a_reviewer_finds_a_referred_case_and_records_its_label_by_keyboard(page, address):
    with knndb.open() as db:
        queries = [{"body_mass_g": 5700, "flipper_length_mm": 225}] * 60 + [{"body_mass_g": 90_000}]
        db.classify("penguins", queries=queries, refer=0.4, missing="skip", run=MARKUP)
    page.goto(address)
    assert listed(page) == [MARKUP, "monday"]
    photograph(page, "runs")
    press_enter_on(page, page.get_by_role("link", name=MARKUP))
    assert listed(page) == ["61", *map(str, range(1, 50))]
    press_enter_on(page, page.get_by_role("link", name="Next page"))
    assert listed(page) == list(map(str, range(50, 61)))
    photograph(page, "run")
    tab_to(page, page.get_by_label("Show"))
    page.keyboard.type("ref")
    press_enter_on(page, page.get_by_role("button", name="Filter"))
    assert listed(page) == ["61"]
    press_enter_on(page, page.get_by_role("link", name="61"))
    assert "A person should decide" in page.inner_text("main")
    for label, button in ("Adelie", "Record"), ("Gentoo", "Correct"):
        tab_to(page, page.get_by_label("True label"))
        page.keyboard.type(label)
        press_enter_on(page, page.get_by_role("button", name=button))
        assert f"Its true species is recorded as {label}" in page.inner_text("main")
    photograph(page, "case")
    assert rows("sql 'SELECT query, actual FROM predictions WHERE outcome_at NOTNULL'") == [
        {"query": "61", "actual": "Gentoo"}
    ]


def test_the_form_keeps_what_was_typed_until_it_can_answer(page, address):
    page.goto(f"{address}/ask")
    page.get_by_label("island").fill("Biscoe")
    page.get_by_label("body_mass_g").fill(MARKUP)
    press_enter_on(page, page.get_by_role("button", name="Ask"))
    assert "body_mass_g" in page.get_by_role("alert").inner_text()
    assert page.get_by_label("body_mass_g").input_value() == MARKUP
    photograph(page, "ask")
    page.get_by_label("body_mass_g").fill("5700")
    press_enter_on(page, page.get_by_role("button", name="Ask"))
    assert page.inner_text("h1") == "Predicted species: Gentoo"


def test_a_valuation_with_a_map_prints_on_two_pages(page, stored):
    run("load houses examples/houses.csv --label price --location place=latitude,longitude")
    run("tune houses --regress --metric learned --adjust --save best")
    run("regress houses examples/new_houses.csv --model best --coverage 0.9 --run offers")
    run("explain offers 1 -o case.html")
    page.goto(Path("case.html").resolve().as_uri())
    assert page.locator("img").evaluate("picture => picture.naturalWidth") > 0
    photograph(page, "valuation")
    printed = page.pdf(format="A4", path=ROOT / "build" / "screenshots" / "valuation.pdf")
    assert 1 <= len(re.findall(rb"/Type\s*/Page\b", printed)) <= 2


def test_generated_requests_meet_no_server_error(address):
    """Most of them name what exists, or they would get no farther than a 404."""
    names = '[parameters]\n"path.name" = "penguins"\n"path.run" = "monday"\n'
    checks = "not_a_server_error,response_schema_conformance,status_code_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{address}/openapi.json", "--checks", checks]
    for settings, examples in (names, "40"), ("", "10"):
        Path("schemathesis.toml").write_text(settings)
        options = ["--seed", "1", "--max-examples", examples, "--phases", "coverage,fuzzing" if settings else "fuzzing"]
        done = subprocess.run([*command, *options], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-5000:]
