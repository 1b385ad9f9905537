"""Dropping slow and idle clients. uvicorn would wait for ever for a request's first bytes."""

import asyncio
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from dialogue_kit.serving.limits import Capacity


class Deadlines:
    """The connections on which the server is waiting for the client.

    With too many, the oldest goes, so that idle ones cannot lock out a client with a request.
    """

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._timers: dict[asyncio.WriteTransport, asyncio.TimerHandle] = {}

    def start(self, transport: asyncio.WriteTransport) -> None:
        if transport in self._timers:
            return
        if len(self._timers) >= self._capacity.connections:
            self._drop(next(iter(self._timers)))
        loop = asyncio.get_running_loop()
        self._timers[transport] = loop.call_later(self._capacity.seconds, self._drop, transport)

    def clear(self, transport: asyncio.WriteTransport) -> None:
        if timer := self._timers.pop(transport, None):
            timer.cancel()

    def drop_all(self) -> None:
        for transport in list(self._timers):
            self._drop(transport)

    def _drop(self, transport: asyncio.WriteTransport) -> None:
        self.clear(transport)
        transport.abort()


def http_protocol(deadlines: Deadlines) -> type[asyncio.Protocol]:
    class Watched(H11Protocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._watch()

        def handle_events(self) -> None:
            super().handle_events()
            self._watch()

        def on_response_complete(self) -> None:
            super().on_response_complete()
            self._watch()

        def pause_writing(self) -> None:
            super().pause_writing()
            self._watch()

        def connection_lost(self, exc: Exception | None) -> None:
            super().connection_lost(exc)
            deadlines.clear(self.transport)

        def _watch(self) -> None:
            cycle = self.cycle
            owes_a_reply = cycle and not cycle.more_body and not cycle.response_complete
            if owes_a_reply and not self.flow.write_paused:
                deadlines.clear(self.transport)
            else:
                deadlines.start(self.transport)

    return Watched
