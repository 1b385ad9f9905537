"""Replies in the shapes of OpenAI's chat completions."""

import json
import re
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from typing import Any

from fastapi.responses import JSONResponse, Response, StreamingResponse

from dialogue_kit.corpora.fields import Record, as_record, as_value, wrong_type
from dialogue_kit.errors import InputError
from dialogue_kit.records import Turn
from dialogue_kit.segmentation import UNIT

_CHUNK = re.compile(rf"\s*(?:{UNIT.pattern})|\s+")


class Completion:
    """Options that only tune a reply are ignored. Those that ask for another shape are refused."""

    def __init__(self, request: Record, history: Sequence[Turn], model: str) -> None:
        if as_value(request.get("n", "1"), "'n'") != "1":
            raise InputError("'n' must be 1: the same conversation always gets the same reply")
        shape = as_record(request.get("response_format", {}), "'response_format'")
        if shape.get("type", "text") != "text":
            raise InputError("'response_format' must be text")
        if request.get("tool_choice", "none") not in ("none", "auto"):
            raise InputError("'tool_choice' must be none or auto: the model calls no tools")
        self._streams = _flag(request, "stream")
        options = as_record(request.get("stream_options", {}), "'stream_options'")
        self._streams_usage = _flag(options, "include_usage")
        self._prompt_tokens = sum(len(UNIT.findall(turn.text)) for turn in history)
        self._head = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": model,
        }

    def response(self, reply: str) -> Response:
        if self._streams:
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
        if self._streams_usage:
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


def _flag(record: Record, key: str) -> bool:
    value = record.get(key, False)
    if not isinstance(value, bool):
        raise wrong_type(value, repr(key), "true or false")
    return value
