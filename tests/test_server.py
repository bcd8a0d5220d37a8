"""The server gives the API's answers, keeps clients apart, and refuses what it should."""

import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import httpx
import pytest
from conftest import rows, run, write
from fastapi.testclient import TestClient
from serving import server
from test_turns import HEAVY, MORE

import knndb
from knndb.server import limits
from knndb.server.app import application
from knndb.server.batches import Request, answer_together
from knndb.server.guard import Admission

GENTOO = {"bill_length_mm": 50, "body_mass_g": 5700, "island": "Biscoe"}
ADELIE = {"bill_length_mm": 36, "body_mass_g": 3400, "island": "Torgersen"}
CLASSIFY = "/datasets/penguins/classify"
TOKEN = "a token of some length"


@pytest.fixture
def opened(stored):
    with knndb.open() as db:
        yield db


@pytest.fixture
def client(opened):
    with TestClient(application(opened, Admission()), "http://localhost") as client:
        yield client


def test_answers_are_the_apis_and_are_stored_and_explained(client, opened):
    answered = client.post(CLASSIFY, json={"queries": [GENTOO, ADELIE, {"sex": None}], "k": 3}).json()
    assert [row["prediction"] for row in answered["results"]] == ["Gentoo", "Adelie", None]
    assert answered["results"][0] == opened.classify("penguins", query=GENTOO, k=3, save=False)[0]
    explained = client.get(f"/runs/{answered['run']}/queries/2").json()
    assert explained == opened.explain(answered["run"], 2).to_dict()

    listed = client.post("/datasets/penguins/neighbours", json={"queries": [GENTOO], "k": 2, "save": False}).json()
    assert listed == {"run": None, "results": list(opened.neighbours("penguins", query=GENTOO, k=2, save=False))}
    assert len(opened.runs.list()) == 2


def test_a_number_with_a_model_and_a_range_in_a_dataset_with_an_awkward_name(client, opened):
    opened.load("a/b c", "examples/penguins.csv", label="body_mass_g")
    opened.tune("a/b c", regress=True, metric="gower", k=9, adjust=False, equal_weights=True, save="m")
    asked = {"queries": [{"species": "Gentoo"}], "model": "m", "coverage": 0.9}
    (result,) = client.post("/datasets/a%2Fb%20c/regress", json=asked).json()["results"]
    assert 3000 < result["low"] < result["prediction"] < result["high"]


def answered_together(db, task, *queries_of_each, dataset="penguins"):
    requests = [Request(task, dataset, queries, {}) for queries in queries_of_each]
    answer_together(db, requests)
    return [request.answer for request in requests]


@pytest.mark.parametrize("task", ["classify", "neighbours"])
def test_requests_share_a_run_and_each_gets_its_own_rows(opened, task):
    blank = dict.fromkeys(GENTOO)
    answers = answered_together(opened, task, [GENTOO], [blank], [ADELIE, GENTOO], [blank])
    assert {answer["run"] for answer in answers} == {"run-2"}
    label = "prediction" if task == "classify" else "label"
    found = [{row["query"]: row[label] for row in answer["results"] if row[label]} for answer in answers]
    assert found == [{"1": "Gentoo"}, {}, {"3": "Adelie", "4": "Gentoo"}, {}]


@pytest.mark.parametrize("mass", ["heavy", 1e200, [1, 2]])
def test_a_bad_request_does_not_spoil_its_batch(opened, mass):
    before, bad, after = answered_together(opened, "classify", [GENTOO], [GENTOO | {"body_mass_g": mass}], [ADELIE])
    assert isinstance(bad, knndb.KnnError)
    assert "body_mass_g" in str(bad)
    assert [each["results"][0]["prediction"] for each in (before, after)] == ["Gentoo", "Adelie"]
    assert sum(opened.runs.list()["queries"]) == 4 + 2


def test_one_clients_spelling_does_not_settle_how_anothers_is_read(db):
    db.load("d", [{"day": "2024-03-04", "y": "March"}, {"day": "2024-04-03", "y": "April"}], label="y")
    day_first, unclear = answered_together(
        db, "classify", [{"day": "25/03/2024"}], [{"day": "03/04/2024"}], dataset="d"
    )
    assert day_first["run"]
    assert isinstance(unclear, knndb.KnnError)


def test_clients_may_use_the_same_id(db):
    db.load("d", [{"id": f"e{x}", "x": x, "y": "ab"[x > 4]} for x in range(10)], label="y")
    answers = answered_together(db, "classify", [{"id": "mine", "x": 0}], [{"id": "mine", "x": 9}], dataset="d")
    assert [(each["results"][0]["query"], each["results"][0]["prediction"]) for each in answers] == [
        ("mine", "a"),
        ("mine", "b"),
    ]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        *(
            ({name: "x"}, name)
            for name in ("where", "engine", "master", "source", "costs", "run", "replace", "show_sql")
        ),
        ({"queries": "examples/penguins.csv"}, "queries"),
        ({"queries": ["sqlite:///a.db"]}, "queries"),
        ({"queries": [{}]}, "at least 1"),
        ({"queries": [GENTOO] * 1001}, "at most 1000"),
        ({"queries": [{"bil_length_mm": 3}]}, "Did you mean 'bill_length_mm'"),
        ({"queries": [{"island": "\ud800"}]}, "island"),
        ({"queries": [{"year": float("nan")}]}, "year"),
        ({"k": 1001}, "less than or equal to 1000"),
        ({"k": 345}, "only 344"),
        ({"queries": [GENTOO] * 400, "k": 300}, "100,000"),
        ({"radius": 9}, "needs a k"),
        ({"model": "none"}, "No model 'none'"),
    ],
)
def test_what_a_client_may_not_ask_is_refused_by_name(client, opened, body, cause):
    content = json.dumps({"queries": [GENTOO]} | body)
    response = client.post(CLASSIFY, content=content, headers={"Content-Type": "application/json"})
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert len(opened.runs.list()) == 1


def test_the_pages_refuse_what_would_record_or_predict_nothing(client, opened):
    opened.load("unlabelled", [{"x": 1}, {"x": 2}])
    assert client.get("/ask?dataset=unlabelled").status_code == 404
    assert client.post("/ask?dataset=penguins", data={"method": "classify:"}).status_code == 422
    forms = {}, {"label": "Gentoo"}, {"label": "Adelie"}
    assert [client.post("/case?run=monday&query=1", data=form).status_code for form in forms] == [422, 200, 409]
    assert opened.explain("monday", 1).actual == "Gentoo"


def test_what_is_absent_too_large_or_too_much_has_its_status(client, monkeypatch):
    assert client.post("/datasets/none/classify", json={"queries": [GENTOO]}).status_code == 404
    assert [client.get(path).status_code for path in ("/runs/none/queries/1", "/runs/monday/queries/9")] == [404, 404]
    for path in CLASSIFY, "/ask?dataset=penguins":
        for content in b" " * 1_000_001, iter([b" " * 600_000] * 2):
            response = client.post(path, content=content)
            assert (response.status_code, "1,000,000 bytes" in response.text) == (413, True)
    monkeypatch.setattr(limits, "OPEN_REQUESTS", 0)
    overloaded = client.post(CLASSIFY, json={"queries": [GENTOO]})
    assert (overloaded.status_code, overloaded.headers["Retry-After"]) == (503, "1")
    assert client.get("/health").status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example", "Origin": "http://localhost.other.example"}, 403),
        ({"Host": ""}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_another_site_cannot_use_it(client, headers, status):
    assert client.post(CLASSIFY, json={"queries": [GENTOO]}, headers=headers).status_code == status
    assert client.get("/", headers=headers).status_code == status


def test_beyond_loopback_it_needs_a_token_on_every_route_but_health(opened):
    for host, names in ("0.0.0.0", ()), ("", ()), ("::", ()), ("knn.example", ()), ("127.0.0.1", ["knn.example"]):
        with pytest.raises(knndb.UsageError, match="needs a token"):
            Admission(host, names=names)
    with pytest.raises(knndb.UsageError, match="at least 16"):
        Admission(token="short")
    client = TestClient(application(opened, Admission(token=TOKEN, names=["knn.example"])), "https://knn.example")
    assert client.get("/health").status_code == 200
    assert client.post(CLASSIFY, json={"queries": [GENTOO]}).status_code == 401
    for path in "/", "/ask", "/run?run=monday", "/openapi.json", "/runs/monday/queries/1":
        for wrong in "", "Bearer wrong", "Basic !", TOKEN:
            assert client.get(path, headers={"Authorization": wrong}).status_code == 401
        assert client.get(path, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
        assert client.get(path, auth=("anyone", TOKEN)).status_code == 200


def test_it_does_not_start_without_a_token_or_a_database():
    assert "needs a token" in run("serve --allow-host knn.example", 2).stderr
    assert "No database" in run("serve --port 0", 1).stderr


def test_a_locked_file_is_a_503_until_it_is_free(stored):
    with server("--wait", "0.1") as (address, _), httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
        with knndb.open() as db:
            db.datasets.list()
            with duckdb.connect(f"duckdb:{stored}"):
                locked = client.post(CLASSIFY, json={"queries": [GENTOO]})
        assert (locked.status_code, locked.headers["Retry-After"]) == (503, "1")
        assert str(stored) not in locked.text
        assert client.post(CLASSIFY, json={"queries": [GENTOO]}).status_code == 200


@pytest.mark.thorough
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "term"])
def test_under_load_it_takes_an_append_and_loses_no_answer_that_it_sent(stored, blow):
    answers, statuses, is_over = [], set(), threading.Event()

    def keep_asking():
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
            while not is_over.is_set():
                try:
                    response = client.post(CLASSIFY, json={"queries": [HEAVY], "k": 1, "missing": "skip"})
                except httpx.TransportError:
                    return
                statuses.add(response.status_code)
                (result,) = response.json()["results"]
                answers.append((response.json()["run"], result["query"], result["prediction"]))

    def wait_for(prediction):
        deadline = time.monotonic() + 60
        while sum(answer[2] == prediction for answer in answers) < 40:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    with server("--wait", "60") as (address, process), ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(keep_asking) for _ in range(8)]
        try:
            wait_for("Gentoo")
            run(["load", "penguins", write("more.csv", MORE), "--append"])
            wait_for("Emperor")
            process.send_signal(blow)
            process.wait(60)
        finally:
            is_over.set()
        assert [client.result() for client in clients] == [None] * 8
    kept = {
        tuple(row.values())
        for row in rows("sql \"SELECT run, query, prediction FROM predictions WHERE run <> 'monday'\"")
    }
    assert statuses == {200}
    assert len({run_name for run_name, _, _ in answers}) < len(answers) == len(set(answers))
    assert set(answers) <= kept if blow == signal.SIGKILL else set(answers) == kept
