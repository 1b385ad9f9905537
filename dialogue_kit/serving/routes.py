"""The HTTP application: its routes, OpenAI's response shapes, and the checks on every request."""

import ipaddress
import json
import re
import time
import traceback
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from importlib.resources import files
from typing import Any

import yaml
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.records import Turn
from dialogue_kit.serving.attribution import attribute_to_facts
from dialogue_kit.serving.payloads import ChatRequest, CompletionRequest, check_size, parse_samples
from dialogue_kit.serving.service import (
    RequestError,
    Service,
    Steps,
    describe_scenario,
    find_scenario,
    scenario_title,
    search_scenarios,
)
from dialogue_kit.serving.worker import Worker
from dialogue_kit.text import UNIT

_PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/style.css": ("style.css", "text/css"),
    **{
        f"/{name}.js": (f"{name}.js", "text/javascript")
        for name in ("chat", "common", "panels", "picker", "storage", "turns")
    },
}
_PAGE = files("dialogue_kit.serving") / "page"

_CHUNK = re.compile(rf"\s*(?:{UNIT.pattern})|\s+")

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


def build_app(service: Service, worker: Worker, local_name: str | None) -> FastAPI:
    service = service._replace(fingerprint=service.fingerprint or uuid.uuid4().hex)
    # FastAPI's own documentation pages load their scripts from other sites.
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_middleware(Guard, local_name=local_name)
    _add_page(app, service)
    _add_answers(app, service, worker)
    model = {"id": service.name, "object": "model", "created": int(time.time()), "owned_by": "you"}

    @app.exception_handler(HTTPException)
    async def no_such_route(_: Request, error: HTTPException) -> Response:
        response = error_response(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> dict[str, Any]:
        count = len(service.openings)
        return {"status": "ok", "model": service.name, "scenarios": count, "queue": worker.load}

    @app.get("/v1/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [model]}

    @app.get(f"/v1/models/{service.name}")
    async def the_model() -> dict[str, Any]:
        return model

    return app


def read_labels() -> dict[str, dict[str, str]]:
    """The page's words, by language."""
    return {
        file.name.removesuffix(".yaml"): yaml.safe_load(file.read_bytes())
        for file in (_PAGE / "labels").iterdir()
        if file.name.endswith(".yaml")
    }


def _add_page(app: FastAPI, service: Service) -> None:
    titles = [scenario_title(opening) for opening in service.openings]

    def add_file(path: str, content: bytes, media_type: str) -> None:
        @app.get(path)
        async def page_file() -> Response:
            return Response(content, media_type=media_type)

    for path, (name, media_type) in _PAGE_FILES.items():
        add_file(path, (_PAGE / name).read_bytes(), media_type)
    # As a module, they are there before the page's first line runs.
    labels = f"export default {json.dumps(read_labels())};"
    add_file("/labels.js", labels.encode(), "text/javascript")

    @app.get("/favicon.ico")
    async def no_icon() -> Response:
        return Response(status_code=204)

    @app.get("/scenarios")
    def search(q: str = "") -> dict[str, Any]:
        return search_scenarios(titles, q)

    @app.get("/scenarios/{number}")
    def scenario(number: str) -> dict[str, Any]:
        return describe_scenario(service, find_scenario(service.openings, number))


def _add_answers(app: FastAPI, service: Service, worker: Worker) -> None:
    async def answer(request: Request, read: Callable[[bytes], Steps[Any]]) -> Any:
        async def disconnected() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass

        body = await _read_body(request)
        return await worker.ask(lambda: read(body), disconnected)

    @app.post("/replies")
    async def replies(request: Request) -> Response:
        texts = await answer(request, lambda body: service.replies(parse_samples(body)))
        return JSONResponse({"replies": texts})

    @app.post("/chat")
    async def chat(request: Request) -> Response:
        return await answer(request, lambda body: _chat(service, body))

    @app.post("/v1/chat/completions")
    async def completions(request: Request) -> Response:
        return await answer(request, lambda body: _completion(service, body))


def _chat(service: Service, body: bytes) -> Steps[Response]:
    request = ChatRequest.read(body)
    background, history = request.background(service), request.history()

    def steps() -> Steps[Response]:
        text, facts, panel = yield from service.converse(background, history)
        pieces = [piece._asdict() for piece in attribute_to_facts(text, facts)]
        record = {"reply": text, "pieces": pieces, "facts": facts, **panel}
        return JSONResponse(record | {"intent": service.find_intent(background, history)})

    return steps()


def _completion(service: Service, body: bytes) -> Steps[Response]:
    request = CompletionRequest.read(body)
    background, history = request.background(service), request.history()
    completion = Completion(request, history, service.name)

    def steps() -> Steps[Response]:
        reply = yield from service.converse(background, history)
        return completion.response(reply.text)

    return steps()


async def _read_body(request: Request) -> bytes:
    check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async for part in request.stream():
            body += part
            check_size(len(body))
    except ClientDisconnect:
        raise RequestError(499, "the client left before its request ended") from None
    return bytes(body)


class Completion:
    """A reply in the shapes of OpenAI's chat completions, whole or streamed."""

    def __init__(self, request: CompletionRequest, history: Sequence[Turn], model: str) -> None:
        self._request = request
        self._prompt_tokens = sum(len(UNIT.findall(turn.text)) for turn in history)
        self._head = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": model,
        }

    def response(self, reply: str) -> Response:
        if self._request.stream:
            return StreamingResponse(self._events(reply), media_type="text/event-stream")
        message = {"role": "assistant", "content": reply}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        usage = self._usage(reply)
        return JSONResponse(
            {**self._head, "object": "chat.completion", "choices": choices, "usage": usage}
        )

    async def _events(self, reply: str) -> AsyncIterator[str]:
        yield self._delta({"role": "assistant", "content": ""})
        for chunk in _CHUNK.findall(reply):
            yield self._delta({"content": chunk})
        yield self._delta({}, "stop")
        if self._request.stream_options.include_usage:
            yield self._event(choices=[], usage=self._usage(reply))
        yield "data: [DONE]\n\n"

    def _delta(self, delta: dict[str, str], finish_reason: str | None = None) -> str:
        return self._event(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def _event(self, **fields: Any) -> str:
        # ASCII, since some clients end a line at U+2028.
        return (
            f"data: {json.dumps({**self._head, 'object': 'chat.completion.chunk', **fields})}\n\n"
        )

    def _usage(self, reply: str) -> dict[str, int]:
        written = len(UNIT.findall(reply))
        return {
            "prompt_tokens": self._prompt_tokens,
            "completion_tokens": written,
            "total_tokens": self._prompt_tokens + written,
        }


def describe_error(error: Exception) -> tuple[int, str]:
    """What to tell the client. A fault of ours is logged without its message, which may quote."""
    if isinstance(error, RequestError):
        return error.status, str(error)
    if isinstance(error, InputError):
        return 400, str(error)
    frames = "".join(traceback.format_tb(error.__traceback__))
    say(f"a request failed with {type(error).__name__}:\n{frames}")
    return 500, "the server failed on this request; its log says where"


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
    """Middleware that keeps other sites' pages out, and turns errors into JSON.

    `local_name` is what a server on loopback was started as, and None for any other server.
    """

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
            await error_response(*describe_error(error))(scope, receive, send_with_headers)

    def _check(self, headers: Headers) -> None:
        host = headers.get("host", "localhost").lower()
        name = _PORT.sub("", host).strip("[]")
        # Another site can point its own name at 127.0.0.1, and is then of the same origin.
        if self._local_name and name != self._local_name.lower() and not is_loopback(name):
            raise RequestError(403, "this server answers only as localhost or 127.0.0.1")
        origin = headers.get("origin")
        # Behind a proxy, only the browser knows that the page is ours.
        is_ours = origin is None or headers.get("sec-fetch-site") == "same-origin"
        if not is_ours and origin not in (f"http://{host}", f"https://{host}"):
            raise RequestError(403, "pages of other sites may not use this server")
