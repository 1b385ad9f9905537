"""Worker processes that run any callable, and end with their parent.

`multiprocessing` cannot start them: `fork` is unsafe once Paddle has loaded, and `spawn` runs the
user's script again. Jobs travel by cloudpickle, so what that script defines still reaches them.
"""

import _thread
import contextlib
import os
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent import futures
from concurrent.futures import Future
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, TypeVar, cast

import cloudpickle

from dialogue_kit.console import say

T = TypeVar("T")
R = TypeVar("R")
_Task = tuple[Callable[[], Any], Future[Any]]
_CTRL_C = b""
_JOBS_AHEAD, _POLL_SECONDS = 3, 0.2


class WorkerDiedError(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"status {status}")
        self.status = status


class Worker:
    """A new Python process that runs one job at a time, until its `with` block ends."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.connection, theirs = Pipe()
        program = f"from {__name__} import _serve; _serve({theirs.fileno()})"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.DEVNULL,
                # Standard output is kept for the parent's results.
                stdout=2,
                pass_fds=[theirs.fileno()],
                env={**environment, "PYTHONPATH": os.pathsep.join(sys.path)},
                # The terminal's Ctrl-C is for the parent alone.
                start_new_session=True,
            )

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._process.wait()
        self.connection.close()

    def kill(self) -> None:
        self._process.kill()

    def submit(self, job: Callable[[], object]) -> None:
        self._send(cloudpickle.dumps(job))

    def interrupt(self) -> None:
        """Ctrl-C without a signal, which would break Paddle's sockets in the middle of a read."""
        self._send(_CTRL_C)

    def result(self) -> Any:
        """Wait for the job. Return what it returned, or raise what it raised."""
        try:
            message = self.connection.recv_bytes()
        except (EOFError, OSError):
            raise WorkerDiedError(self._process.wait()) from None
        outcome = cloudpickle.loads(message)
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def _send(self, message: bytes) -> None:
        # `result` reports a dead process.
        with contextlib.suppress(ConnectionError):
            self.connection.send_bytes(message)


@contextlib.contextmanager
def start_workers(environments: Iterable[Mapping[str, str]]) -> Iterator[list[Worker]]:
    """A worker for each environment. They are killed together when the block ends."""
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(Worker(environment)) for environment in environments]
        for worker in workers:
            stack.callback(worker.kill)
        yield workers


def next_finished(workers: Iterable[Worker]) -> Worker:
    """Wait until one of these has a result, or has died."""
    by_connection = {worker.connection: worker for worker in workers}
    return by_connection[cast(Connection, wait(list(by_connection))[0])]


class Pool:
    """This process and some single-threaded workers, which take jobs from one queue.

    A worker takes none until it has run `prepare`, so its start delays nothing.
    """

    def __init__(self, workers: int, prepare: Callable[[], object]) -> None:
        self._jobs: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._ready: set[Worker] = set()
        self._deaths: list[BaseException] = []
        self._stack = contextlib.ExitStack()
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        self._workers = self._stack.enter_context(start_workers([environment] * workers))
        self._feeders = [
            threading.Thread(target=self._feed, args=[worker, prepare], daemon=True)
            for worker in self._workers
        ]
        for feeder in self._feeders:
            feeder.start()

    @property
    def size(self) -> int:
        """The processes that can take a job now."""
        return 1 + len(self._ready)

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
            self._jobs.put(None)
        for feeder in self._feeders:
            feeder.join()
        self._stack.close()

    def map_unordered(
        self, function: Callable[[T], R], items: Iterable[T], here: Callable[[T], R]
    ) -> Iterator[tuple[T, R]]:
        """Each item with its result: from `function` in a worker, or else from `here`."""
        waiting, pending = iter(items), dict[Future[R], T]()
        while True:
            # A worker must find its next job waiting while this process is busy with its own.
            for item in islice(waiting, _JOBS_AHEAD * (1 + len(self._workers)) - len(pending)):
                pending[future := Future[R]()] = item
                self._jobs.put((partial(function, item), future))
            while self._deaths:
                cause = self._deaths.pop()
                say(f"note: a worker process died ({cause}), and the others take its share")
            if not pending:
                return
            if not any(future.done() for future in pending):
                self._take_turn(pending, here)
            for future in [future for future in pending if future.done()]:
                yield pending.pop(future), future.result()

    def _take_turn(self, pending: Mapping[Future[R], T], here: Callable[[T], R]) -> None:
        """Do a waiting job, or wait for a worker's. A dead worker's comes back to the queue."""
        try:
            _, future = cast(_Task, self._jobs.get_nowait())
        except queue.Empty:
            futures.wait(pending, _POLL_SECONDS, futures.FIRST_COMPLETED)
        else:
            # Others are left from a call that failed.
            if future in pending:
                future.set_result(here(pending[future]))

    def _feed(self, worker: Worker, prepare: Callable[[], object]) -> None:
        task = None
        try:
            worker.submit(prepare)
            worker.result()
            self._ready.add(worker)
            while task := self._jobs.get():
                job, future = task
                try:
                    worker.submit(job)
                    future.set_result(worker.result())
                except WorkerDiedError:
                    raise
                except BaseException as error:
                    future.set_exception(error)
        except (Exception, SystemExit) as error:
            self._ready.discard(worker)
            self._deaths.append(error)
            if task:
                self._jobs.put(task)


def pickle_error(error: BaseException) -> bytes:
    """An error for another process to raise, with its traceback in a note."""
    note = "In a worker process:\n" + "".join(traceback.format_tb(error.__traceback__))
    try:
        copy = cloudpickle.loads(cloudpickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note(note.rstrip())
    return cloudpickle.dumps(copy)


def _serve(descriptor: int) -> None:
    """A worker's whole life."""
    # A process that the job starts must not hold the pipe open after this one has died.
    os.set_inheritable(descriptor, False)
    parent = Connection(descriptor)
    jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    try:
        threading.Thread(target=_follow_parent, args=[parent, jobs], daemon=True).start()
        while True:
            parent.send_bytes(_run(jobs.get()))
    except KeyboardInterrupt:
        os._exit(130)
    except ConnectionError:
        os._exit(1)


def _run(job: bytes) -> bytes:
    try:
        return cloudpickle.dumps(cloudpickle.loads(job)())
    except (Exception, SystemExit) as error:
        return pickle_error(error)
    finally:
        # A worker is killed, and so never flushes on exit.
        sys.stdout.flush()


def _follow_parent(parent: Connection, jobs: "queue.SimpleQueue[bytes]") -> None:
    """The pipe ends with the parent, even a killed one, and then so does this process."""
    try:
        while True:
            if (message := parent.recv_bytes()) == _CTRL_C:
                _thread.interrupt_main()
            else:
                jobs.put(message)
    finally:
        os._exit(1)
