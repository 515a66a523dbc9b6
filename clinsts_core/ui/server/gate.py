"""Lets a request or a WebSocket through to Streamlit only for someone who is signed in."""

from __future__ import annotations

import asyncio
from urllib.parse import quote, urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clinsts_core.addresses import is_loopback
from clinsts_core.errors import ClinSTSError
from clinsts_core.ui.server.sign_in import COOKIE, OPEN_PATHS, SIGN_IN_PATH
from clinsts_core.ui.session import served_workspace
from clinsts_core.workflows.accounts.visits import accounts_exist, find_visitor
from clinsts_core.workflows.context import Actor, Role

# .streamlit/config.toml names this header too.
VISIT_HEADER = "X-ClinSTS-Visit"
SECONDS_BETWEEN_CHECKS = 3.0

_POLICY_VIOLATION = 1008
# Streamlit's own files, and what a tab asks for while it reconnects. None holds any data.
_PUBLIC_PATHS = {*OPEN_PATHS, "/favicon.png", "/_stcore/health", "/_stcore/host-config"}
_DATA_PREFIXES = ("/_stcore/", "/media/", "/component/")
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        try:
            verdict = await run_in_threadpool(_judge, connection)
        except ClinSTSError as error:
            verdict = PlainTextResponse(str(error), 503)
        if scope["type"] == "http":
            await (verdict if isinstance(verdict, Response) else self.app)(scope, receive, send)
        elif isinstance(verdict, Actor):
            await _WatchedSocket(connection, verdict, receive, send).serve(self.app)
        else:
            await send({"type": "websocket.close", "code": _POLICY_VIOLATION})


def _judge(connection: HTTPConnection) -> Response | Actor | None:
    """The answer that turns the request away, else who sent it, or None if anyone may."""
    if not _comes_from_our_page(connection):
        return PlainTextResponse(
            "This request did not come from a ClinSTS page. A reverse proxy must pass on the "
            "Host header unchanged.",
            403,
        )
    if not _is_direct_and_local(connection) and not accounts_exist(served_workspace()):
        return PlainTextResponse(
            "ClinSTS has no accounts, so it answers only on its own computer, at localhost. "
            "To serve others, make one there: clinsts users add NAME --role admin",
            403,
        )
    path: str = connection.scope["path"]
    if path in _PUBLIC_PATHS or path.startswith("/static/"):
        return None
    is_page = connection.scope.get("method") in ("GET", "HEAD") and not any(
        prefix in path for prefix in _DATA_PREFIXES
    )
    query = connection.scope["query_string"].decode("latin-1")
    query = f"?{query}" if query else ""
    actor = _actor(connection)
    if actor is None and is_page:
        return RedirectResponse(f"{SIGN_IN_PATH}?{urlencode({'next': quote(path) + query})}", 303)
    if actor is None:
        return PlainTextResponse("Sign in first.", 401)
    if actor.role is Role.RATER and is_page and path != "/":
        # A rater has one page, and Streamlit serves it at the root only.
        return RedirectResponse(f"/{query}", 303)
    if actor.role is Role.RATER and path.startswith("/_stcore/upload_file"):
        return PlainTextResponse("A rater can't upload files.", 403)
    return actor


def _comes_from_our_page(connection: HTTPConnection) -> bool:
    """Stops cross-site requests. It also keeps Streamlit from ever seeing a strange origin,
    which it would compare with this machine's public address by asking an outside service.
    """
    origin = connection.headers.get("origin")
    if origin is None:
        # A browser names the origin of every WebSocket, and of every request that can write.
        return connection.scope.get("method", "GET") in ("GET", "HEAD")
    host = connection.headers.get("host")
    return origin in (f"http://{host}", f"https://{host}")


def _is_direct_and_local(connection: HTTPConnection) -> bool:
    """A reverse proxy connects from loopback too, and so does a page that has rebound its name."""
    try:
        host = urlsplit(f"//{connection.headers.get('host', '')}").hostname
    except ValueError:
        return False
    return (
        is_loopback(host)
        and connection.client is not None
        and is_loopback(connection.client.host)
        and not any(name.startswith(_PROXY_HEADERS) for name in connection.headers)
    )


def _actor(connection: HTTPConnection) -> Actor | None:
    visitor = find_visitor(served_workspace(), connection.cookies.get(COOKIE))
    return None if visitor is None else visitor.actor


class _WatchedSocket:
    """A WebSocket that closes once its person is signed out, disabled or given another role.

    Each message is checked here, because callbacks and fragments run without app.py.
    """

    def __init__(
        self, connection: HTTPConnection, actor: Actor, receive: Receive, send: Send
    ) -> None:
        self._connection = connection
        self._actor = actor
        self._receive = receive
        self._send = send
        self._closed = False

    async def serve(self, app: ASGIApp) -> None:
        scope = dict(self._connection.scope)
        visit = f"{self._connection.cookies[COOKIE]} {self._actor.role}"
        MutableHeaders(scope=scope)[VISIT_HEADER] = visit
        watch = asyncio.create_task(self._watch_while_idle())
        try:
            await app(scope, self._receive_while_valid, self._send_while_open)
        finally:
            watch.cancel()

    async def _receive_while_valid(self) -> Message:
        message = await self._receive()
        if message["type"] == "websocket.receive":
            await self._close_if_invalid()
        if self._closed:
            return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}
        return message

    async def _send_while_open(self, message: Message) -> None:
        if not self._closed:
            await self._send(message)

    async def _watch_while_idle(self) -> None:
        while not self._closed:
            await asyncio.sleep(SECONDS_BETWEEN_CHECKS)
            await self._close_if_invalid()

    async def _close_if_invalid(self) -> None:
        try:
            valid = await run_in_threadpool(_actor, self._connection) == self._actor
        except ClinSTSError:
            # Without the database nothing can be read or saved, and the page should say so.
            return
        if not valid and not self._closed:
            self._closed = True
            await self._send({"type": "websocket.close", "code": _POLICY_VIOLATION})
