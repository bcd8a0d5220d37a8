"""The pages for people. They lie side by side and link relatively, so they also work under a proxy's prefix."""

from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Depends, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from starlette.exceptions import HTTPException

from knndb import pages
from knndb.api.database import Database
from knndb.common.errors import KnnError, UnavailableError
from knndb.server import batches
from knndb.server.listings import Listings

PATHS = ("/", "/run", "/case", "/ask")
_VALUE = "value:"  # starts the name of a field that holds an attribute's value
_PLACE = "the records, row 1: "  # of a mistake in the only query
_NOT_RECORDED = {
    "conflicting": "This case has another true label already. Look at it, and correct it if you are sure.",
    "empty": "Give the true label.",
}


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_form)]
PageNumber = Annotated[int, Query(ge=1, le=10**9)]
Selection = Literal["all", "referred", "outliers", "open", "wrong"]


def router(db: Database, batcher: batches.Batcher) -> APIRouter:
    routes, listings = APIRouter(include_in_schema=False), Listings(db)

    @routes.get("/")
    def runs(page: PageNumber = 1) -> Response:
        return _page("runs", runs=listings.runs(page))

    @routes.get("/run")
    def queries(run: str, show: Selection = "all", find: str = "", page: PageNumber = 1) -> Response:
        return _page(
            "run", run=listings.run(run), queries=listings.queries(run, show, find, page), show=show, find=find
        )

    @routes.get("/case")
    def case(run: str, query: str) -> Response:
        why, about = db.explain(run, query), listings.run(run)
        classes = listings.classes(about["dataset"]) if about["task"] == "classify" else []
        return _page("review", why=why, classes=classes, can_record=listings.takes_an_outcome(about, query))

    @routes.post("/case")
    def record(run: str, query: str, form: Form) -> Response:
        recorded = db.runs.outcomes(run, {query: form.get("label")}, replace="corrects" in form)
        (status,) = recorded.rows["status"]
        if status in _NOT_RECORDED:
            raise HTTPException(409 if status == "conflicting" else 422, _NOT_RECORDED[status])
        return _to_case(run, query)

    @routes.get("/ask")
    def ask(dataset: str | None = None) -> Response:
        return _page("ask", **listings.form_for(dataset), form={}, problem=None)

    @routes.post("/ask")
    async def answer(dataset: str, form: Form) -> Response:
        try:
            answered = await batcher.answer(_request(dataset, form))
        except UnavailableError:
            raise
        except KnnError as error:
            fields = await run_in_threadpool(listings.form_for, dataset)
            return _page("ask", 422, **fields, form=form, problem=str(error).removeprefix(_PLACE))
        return _to_case(answered["run"], answered["results"][0]["query"])

    return routes


def _request(dataset: str, form: dict[str, str]) -> batches.Request:
    """The field `method` is a task, and after a colon any model."""
    query = {name.removeprefix(_VALUE): value for name, value in form.items() if name.startswith(_VALUE)}
    task, _, model = form.get("method", "").partition(":")
    if task not in ("classify", "regress"):
        raise KnnError("Choose how to answer.")
    if not query:
        raise KnnError("Fill in at least one value.")
    return batches.Request(task, dataset, [query], {"model": model} if model else {})


def _to_case(run: str, query: str) -> Response:
    return RedirectResponse(f"case?{urlencode({'run': run, 'query': query})}", 303)


def _page(name: str, status: int = 200, /, **context: Any) -> Response:
    return HTMLResponse(pages.render(name, **context), status)


def refusal(error: HTTPException) -> Response:
    return HTMLResponse(pages.render("refusal", problem=error.detail), error.status_code, error.headers)
