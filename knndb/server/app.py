"""Puts the server together, and runs it."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI, Request, Response

from knndb.api.database import Database
from knndb.common.errors import KnnError
from knndb.common.version import VERSION
from knndb.server import failures, review, routes
from knndb.server.batches import Batcher
from knndb.server.guard import Admission, Guard


def application(db: Database, admission: Admission) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        db.close()

    # FastAPI's own pages of documentation would fetch scripts from elsewhere.
    app = FastAPI(title="knndb", version=VERSION, docs_url=None, redoc_url=None, lifespan=lifespan)
    batcher = Batcher(db)
    app.include_router(routes.router(db, batcher))
    app.include_router(review.router(db, batcher))
    for kind in failures.KINDS:
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard, admission=admission)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    refusal = failures.with_status(error)
    return review.refusal(refusal) if request.scope["path"] in review.PATHS else failures.as_json(refusal)


def serve(db: Database, admission: Admission, port: int, on_listening: Callable[[str], None]) -> None:
    """Until SIGTERM or Ctrl-C, after which it finishes the requests that it has accepted."""
    db.datasets.list()  # without a database, it should not start
    config = uvicorn.Config(application(db, admission), ws="none", log_level="warning", server_header=False)
    with _listening(admission.host, port, config.backlog) as listener:
        host = f"[{admission.host}]" if ":" in admission.host else admission.host
        on_listening(f"http://{host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int, backlog: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=backlog)
    except OSError as error:
        raise KnnError(f"Cannot listen on {host}, port {port}: {error.strerror or error}") from error
    # Connections inherit this. Without it, each answer would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
