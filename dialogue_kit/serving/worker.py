"""The queue between the event loop, which talks to clients, and the model's one thread."""

import asyncio
import queue
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, TypeVar

from dialogue_kit.serving.service import RequestError, Steps

T = TypeVar("T")
_STOPPING = "the server is stopping"


class Worker:
    """Requests take turns, a step each, so that a long one holds nobody up."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._turns: queue.SimpleQueue[tuple[Steps[Any], Future[Any]] | None] = queue.SimpleQueue()
        # Only the event loop touches these.
        self._is_closed = False
        self._admitted: set[Future[Any]] = set()

    @property
    def load(self) -> int:
        return len(self._admitted)

    async def ask(
        self, read: Callable[[], Steps[T]], disconnected: Callable[[], Coroutine[Any, Any, None]]
    ) -> T:
        """Do the work that `read` makes of a request, unless its client leaves first.

        `read` must not use the model. `disconnected` returns once the client has left.
        """
        if self._is_closed:
            raise RequestError(503, _STOPPING)
        if self.load >= self._places:
            raise RequestError(429, f"{self._places} requests are waiting; try again in a moment")
        result: Future[T] = Future()
        self._admitted.add(result)
        answered, left = asyncio.wrap_future(result), asyncio.create_task(disconnected())
        try:
            steps = await asyncio.to_thread(read)
            if not left.done():
                self._turns.put((steps, result))
                either: list[asyncio.Future[Any]] = [answered, left]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not answered.done():
                raise RequestError(499, "the client left before its reply")
            return answered.result()
        finally:
            self._admitted.remove(result)
            for each in (result, answered, left):
                each.cancel()

    def reject_all(self) -> None:
        """Refuse whoever is still waiting, and whoever comes later."""
        self._is_closed = True
        for result in self._admitted:
            with suppress(InvalidStateError):
                result.set_exception(RequestError(503, _STOPPING))

    def work(self) -> None:
        """Take turns on this thread until `stop`."""
        while turn := self._turns.get():
            # A client may leave during its own step, and its result is then cancelled.
            with suppress(InvalidStateError):
                self._step(*turn)

    def stop(self) -> None:
        self._turns.put(None)

    def _step(self, steps: Steps[T], result: Future[T]) -> None:
        if result.done():
            return
        try:
            next(steps)
        except StopIteration as end:
            result.set_result(end.value)
        except Exception as error:
            result.set_exception(error)
        else:
            self._turns.put((steps, result))
