"""Gives each failure its status, and a message that names the cause."""

import json
import logging

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from knndb.common.display import short
from knndb.common.errors import KnnError, UnavailableError, UnknownNameError
from knndb.server import limits

KINDS = (HTTPException, RequestValidationError, KnnError)

_NAMED_IN_A_PATH = ("dataset", "run", "query")
_MOST_CAUSES = 3
_log = logging.getLogger("uvicorn.error")


def try_later(message: str) -> HTTPException:
    return HTTPException(503, message, {"Retry-After": str(limits.RETRY_SECONDS)})


def with_status(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        causes = [f"{short('.'.join(map(str, each['loc'])), 80)}: {each['msg']}." for each in error.errors()]
        return HTTPException(422, " ".join(causes[:_MOST_CAUSES]))
    if isinstance(error, UnavailableError):
        _log.warning("%s", error)  # it names paths and programs, which are not for clients
        return try_later(
            "The database is locked by another program, or cannot be written. The server's log says which."
        )
    is_absent = isinstance(error, UnknownNameError) and error.kind in _NAMED_IN_A_PATH
    return HTTPException(404 if is_absent else 422, str(error))


def as_json(error: HTTPException) -> Response:
    return Response(json.dumps({"detail": error.detail}), error.status_code, error.headers, "application/json")
