"""The HTTP routes."""

import time
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from dialogue_kit.serving import scenarios
from dialogue_kit.serving.chats import chosen_background, history_of
from dialogue_kit.serving.completions import Completion
from dialogue_kit.serving.copying import pieces_of
from dialogue_kit.serving.guard import Guard, error_response
from dialogue_kit.serving.limits import Refusal, check_size
from dialogue_kit.serving.payloads import object_of
from dialogue_kit.serving.samples import samples_of
from dialogue_kit.serving.service import Service, Steps
from dialogue_kit.serving.worker import Worker

_PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/style.css": ("style.css", "text/css"),
    **{
        f"/{name}.js": (f"{name}.js", "text/javascript")
        for name in ("chat", "common", "panels", "picker")
    },
}


def application(service: Service, worker: Worker, local_name: str | None) -> FastAPI:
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


def _add_page(app: FastAPI, service: Service) -> None:
    folder = files("dialogue_kit.serving") / "page"
    titles = [scenarios.title_of(opening) for opening in service.openings]

    def add_file(path: str, content: bytes, media_type: str) -> None:
        @app.get(path)
        async def page_file() -> Response:
            return Response(content, media_type=media_type)

    for path, (name, media_type) in _PAGE_FILES.items():
        add_file(path, (folder / name).read_bytes(), media_type)

    @app.get("/favicon.ico")
    async def no_icon() -> Response:
        return Response(status_code=204)

    @app.get("/scenarios")
    def search(q: str = "") -> dict[str, Any]:
        return scenarios.listing(titles, q)

    @app.get("/scenarios/{number}")
    def scenario(number: str) -> dict[str, Any]:
        return scenarios.description(scenarios.numbered(service.openings, number))


def _add_answers(app: FastAPI, service: Service, worker: Worker) -> None:
    async def answer(request: Request, read: Callable[[bytes], Steps[Any]]) -> Any:
        async def departure() -> None:
            while (await request.receive())["type"] != "http.disconnect":
                pass

        body = await _body(request)
        return await worker.ask(lambda: read(body), departure)

    @app.post("/replies")
    async def replies(request: Request) -> Response:
        texts = await answer(request, lambda body: service.replies(samples_of(body)))
        return JSONResponse({"replies": texts})

    @app.post("/chat")
    async def chat(request: Request) -> Response:
        return await answer(request, lambda body: _chat(service, body))

    @app.post("/v1/chat/completions")
    async def completions(request: Request) -> Response:
        return await answer(request, lambda body: _completion(service, body))


def _chat(service: Service, body: bytes) -> Steps[Response]:
    request = object_of(body)
    background, history = chosen_background(request, service.openings), history_of(request)

    def steps() -> Steps[Response]:
        text, facts, panel = yield from service.converse(background, history)
        pieces = [piece._asdict() for piece in pieces_of(text, facts)]
        return JSONResponse({"reply": text, "pieces": pieces, "facts": facts, **panel})

    return steps()


def _completion(service: Service, body: bytes) -> Steps[Response]:
    request = object_of(body)
    background, history = chosen_background(request, service.openings), history_of(request)
    completion = Completion(request, history, service.name)

    def steps() -> Steps[Response]:
        reply = yield from service.converse(background, history)
        return completion.response(reply.text)

    return steps()


async def _body(request: Request) -> bytes:
    check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async for part in request.stream():
            body += part
            check_size(len(body))
    except ClientDisconnect:
        raise Refusal(499, "the client left before its request ended") from None
    return bytes(body)
