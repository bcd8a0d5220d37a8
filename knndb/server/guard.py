"""Lets a request through only if it is meant for this server, is allowed, and is of a bearable size."""

import base64
import contextlib
import ipaddress
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from knndb.common.errors import UsageError
from knndb.server import failures, limits

_HOST = re.compile(r"(?:\[(?P<bracketed>[0-9a-f:.]+)\]|(?P<plain>[\w.-]+))(?::\d+)?")
_ON_EVERY_RESPONSE = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Admission:
    """Who may use the server. `names` are those that it goes by, beside localhost and any IP address."""

    host: str = "127.0.0.1"
    token: str | None = None
    names: Collection[str] = ()

    def __post_init__(self) -> None:
        if self.token is None and (self.names or not _is_loopback(self.host)):
            raise UsageError("Other machines could reach this server, so it needs a token. Set $KNNDB_TOKEN.")
        if self.token is not None and len(self.token) < limits.SHORTEST_TOKEN:
            raise UsageError(f"The token must have at least {limits.SHORTEST_TOKEN} characters.")

    def check(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        self._check_host(headers.get("host", "").lower())
        _check_origin(scope["method"], headers)
        if self.token is None or scope["path"] == "/health":
            return
        if not secrets.compare_digest(_token_in(headers.get("authorization", "")), self.token.encode()):
            asking = {"WWW-Authenticate": 'Basic realm="knndb", charset="UTF-8"'}
            raise HTTPException(401, "Send the token as `Authorization: Bearer TOKEN`, or as the password.", asking)

    def _check_host(self, host: str) -> None:
        """Another site could point a name of its own at this machine, but an address is nobody's site."""
        found = _HOST.fullmatch(host)
        name = (found["bracketed"] or found["plain"]) if found else ""
        known = {each.lower() for each in ("localhost", self.host, *self.names) if each}
        if name not in known and _address(name) is None:
            raise HTTPException(403, "The Host is not a name of this server. Add it with --allow-host.")


def _check_origin(method: str, headers: Headers) -> None:
    """A browser says which site a request comes from. Another one may only link here."""
    origin = headers.get("origin")
    is_foreign = origin is not None and origin.partition("://")[2].lower() != headers["host"].lower()
    is_a_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    if is_foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_a_link):
        raise HTTPException(403, "The Origin is another site, which may not use this server.")


def _token_in(authorization: str) -> bytes:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.encode("latin-1") if scheme.lower() == "bearer" else b""


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" if address is None else address.is_loopback


class Guard:
    def __init__(self, app: ASGIApp, admission: Admission) -> None:
        self._app, self._admission = app, admission
        self._open_requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        send = _adding_headers(send)
        try:
            self._admission.check(scope)
            self._check_room(scope)
        except HTTPException as refusal:
            await failures.as_json(refusal)(scope, receive, send)
            return
        self._open_requests += 1
        try:
            await self._app(scope, _up_to_the_limit(receive), send)
        finally:
            self._open_requests -= 1

    def _check_room(self, scope: Scope) -> None:
        _check_size(int(Headers(scope=scope).get("content-length", 0)))
        if self._open_requests >= limits.OPEN_REQUESTS and scope["path"] != "/health":
            raise failures.try_later(f"The server is overloaded: {limits.OPEN_REQUESTS} requests are waiting.")


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise HTTPException(413, f"The body is over the limit of {limits.BODY_BYTES:,} bytes.")


def _up_to_the_limit(receive: Receive) -> Receive:
    """For a body that does not say how long it is."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size)
        return message

    return counting


def _adding_headers(send: Send) -> Send:
    async def adding(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(_ON_EVERY_RESPONSE)
        await send(message)

    return adding
