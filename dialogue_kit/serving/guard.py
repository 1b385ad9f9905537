"""What every HTTP request passes through: checks against other web pages, and errors as JSON."""

import ipaddress
import json
import re

from fastapi import Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dialogue_kit.serving.limits import Refusal, status_of

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_ERROR_TYPES = {429: "rate_limit_error", 500: "server_error", 503: "server_error"}
_PORT = re.compile(r":\d+$")


def error_response(status: int, message: str) -> Response:
    """In OpenAI's shape, on every route."""
    kind = _ERROR_TYPES.get(status, "invalid_request_error")
    error = {"message": message, "type": kind, "param": None, "code": None}
    headers = {"Retry-After": "1"} if status in (429, 503) else None
    # A message may quote a key that holds half of a character.
    body = json.dumps({"error": error}, ensure_ascii=False).encode(errors="replace")
    return Response(body, status, headers, media_type="application/json")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """`local_name` is what a server on loopback was started as, and None for any other server."""

    def __init__(self, app: ASGIApp, local_name: str | None) -> None:
        self._app, self._local_name = app, local_name

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._check(Headers(scope=scope))
            await self._app(scope, receive, send_with_headers)
        except Exception as error:
            await error_response(*status_of(error))(scope, receive, send_with_headers)

    def _check(self, headers: Headers) -> None:
        host = headers.get("host", "localhost").lower()
        name = _PORT.sub("", host).strip("[]")
        # Another site can point its own name at 127.0.0.1, and is then of the same origin.
        if self._local_name and name != self._local_name.lower() and not is_loopback(name):
            raise Refusal(403, "this server answers only as localhost or 127.0.0.1")
        origin = headers.get("origin")
        # Behind a proxy, only the browser knows that the page is ours.
        is_ours = origin is None or headers.get("sec-fetch-site") == "same-origin"
        if not is_ours and origin not in (f"http://{host}", f"https://{host}"):
            raise Refusal(403, "pages of other sites may not use this server")
