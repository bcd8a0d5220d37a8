"""The routes for programs: JSON in and out."""

from typing import Any

import pydantic_core
from fastapi import APIRouter, Response

from knndb.api.database import Database
from knndb.server import bodies
from knndb.server.batches import Batcher, Request

_FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": bodies.Failure, "description": description}
    for status, description in {
        400: "The body is not JSON.",
        401: "The token is missing or wrong.",
        403: "The Host or the Origin is not this server's.",
        404: "There is no such dataset, run or query.",
        413: "The body is too large.",
        422: "The request cannot be answered as it is.",
        503: "The server is overloaded, or the file is locked. See Retry-After.",
    }.items()
}
_SEARCHES = {
    "classify": "Predict the class of each query.",
    "regress": "Predict a number for each query.",
    "neighbours": "List the neighbours of each query.",
}


def router(db: Database, batcher: Batcher) -> APIRouter:
    routes = APIRouter(responses=_FAILURES)

    @routes.get("/health", summary="Whether the server is up. It does not open the database.")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    for task, summary in _SEARCHES.items():
        searching = _search(task, batcher)
        routes.post(f"/datasets/{{name:path}}/{task}", name=task, summary=summary, response_model=bodies.Answers)(
            searching
        )

    @routes.get("/runs/{run:path}/queries/{query:path}", summary="Why a query got its answer.")
    def explain(run: str, query: str) -> Response:
        return _json(db.explain(run, query).to_dict())

    return routes


def _search(task: str, batcher: Batcher) -> Any:
    async def search(name: str, body: bodies.Asking) -> Response:
        return _json(await batcher.answer(Request(task, name, body.queries, body.options)))

    search.__annotations__["body"] = bodies.BY_TASK[task]  # FastAPI reads the body by its annotation
    return search


def _json(content: dict[str, Any]) -> Response:
    return Response(pydantic_core.to_json(content, inf_nan_mode="null"), media_type="application/json")
