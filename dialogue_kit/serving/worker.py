"""The queue between the event loop, which talks to clients, and the model's one thread."""

import asyncio
import itertools
import queue
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from dialogue_kit.serving.service import BATCH_SIZE, Job, RequestError, Steps

T = TypeVar("T")
_STOPPING = "the server is stopping"
# A job waits this long for the next request: clients that were answered together return together.
_LINGER_SECONDS = 0.005


class _Turn(NamedTuple):
    """A request in progress, and the job that it waits for, if any."""

    steps: Steps[Any]
    result: Future[Any]
    job: Job | None = None


class Worker:
    """Requests take turns, so that a long one holds nobody up, and their jobs run together."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._turns: queue.SimpleQueue[_Turn | None] = queue.SimpleQueue()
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
                self._turns.put(_Turn(steps, result))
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
        is_stopped = False
        while not is_stopped:
            turns, is_stopped = self._gather()
            later = [turn for turn in turns if not turn.job]
            for run in dict.fromkeys(turn.job.run for turn in turns if turn.job):
                later += _run_together([turn for turn in turns if turn.job and turn.job.run == run])
            for turn in later:
                self._turns.put(turn)

    def stop(self) -> None:
        self._turns.put(None)

    def _gather(self) -> tuple[list[_Turn], bool]:
        """A batch of the waiting requests, each taken up to its job, and whether `stop` follows."""
        turns: list[_Turn] = []
        size = 0
        while size < BATCH_SIZE:
            patience = _LINGER_SECONDS if any(turn.job for turn in turns) else 0
            try:
                turn = self._turns.get(timeout=patience if size else None)
            except queue.Empty:
                break
            if turn is None:
                return turns, True
            ready = [turn] if turn.job else _advance(turn, turn.steps.send, None)
            turns += ready
            size += max((len(one.job.items) for one in ready if one.job), default=1)
        return turns, False


def _run_together(turns: Sequence[_Turn]) -> list[_Turn]:
    """Run jobs of one kind for the clients that are still there. Returns what is left to do."""
    jobs = [(turn, turn.job) for turn in turns if turn.job and not turn.result.done()]
    if not jobs:
        return []
    first, job = jobs[0]
    try:
        results = iter(list(job.run([item for _, one in jobs for item in one.items])))
    except Exception as error:
        if len(jobs) == 1:
            return _advance(first, first.steps.throw, error)
        # Run apart, only the request at fault fails.
        return [left for turn, _ in jobs for left in _run_together([turn])]
    shares = [(turn, list(itertools.islice(results, len(one.items)))) for turn, one in jobs]
    return [left for turn, own in shares for left in _advance(turn, turn.steps.send, own)]


def _advance(turn: _Turn, resume: Callable[[Any], Job | None], given: object) -> list[_Turn]:
    """Take a request's next step. Returns its next turn, or nothing once it is over."""
    # A client may leave during its own step, and its result is then cancelled.
    with suppress(InvalidStateError):
        try:
            if not turn.result.done():
                return [turn._replace(job=resume(given))]
        except StopIteration as end:
            turn.result.set_result(end.value)
        except Exception as error:
            turn.result.set_exception(error)
    return []
