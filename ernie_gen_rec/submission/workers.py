"""Replying to chunks of samples, in this process or in one for each core.

Decoding gains little from threads. A chunk is always decoded alone and on one thread, so its
replies do not depend on which process takes it, or when.
"""

import contextlib
import os
import pickle
import queue
import selectors
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from dialogue_kit import runtime
from dialogue_kit.errors import InputError
from dialogue_kit.records import Sample

# A process takes some seconds to start, which fewer chunks do not repay.
_CHUNKS_FOR_A_PROCESS = 4
_MODULE = "ernie_gen_rec.submission.workers"

Answered = Generator[tuple["Chunk", list[str]], None, None]


@dataclass(frozen=True)
class Chunk:
    # The index of its first line in the submission.
    start: int
    subtask: str
    run: Path
    samples: tuple[Sample, ...]


def process_count(wanted: int | None, chunks: int) -> int:
    """By default one for each core, but a single one on a GPU or for a small job."""
    if wanted:
        return max(1, min(wanted, chunks))
    count = min(runtime.thread_count(), chunks // _CHUNKS_FOR_A_PROCESS)
    if count < 2:
        return 1
    runtime.start()
    return 1 if runtime.on_gpu() else count


def answered(chunks: Sequence[Chunk], overrides: Sequence[str], processes: int) -> Answered:
    """Each chunk with its replies, as it is finished. Closing this ends the processes."""
    if processes > 1:
        yield from _answered_elsewhere(chunks, overrides, processes)
    elif chunks:
        with _answering(overrides) as answer:
            yield from ((chunk, answer(chunk)) for chunk in chunks)


@contextlib.contextmanager
def _answering(overrides: Sequence[str]) -> Iterator[Callable[[Chunk], list[str]]]:
    runtime.start()
    import paddle

    from ernie_gen_rec.responder import Responder

    # Chunks come in the order of their sub-tasks, so one model at a time is enough.
    responder = lru_cache(maxsize=1)(lambda run: Responder.load(run, overrides))
    paddle.base.core.set_num_threads(1)
    try:
        yield lambda chunk: list(responder(chunk.run).replies(chunk.samples))
    finally:
        paddle.base.core.set_num_threads(runtime.thread_count())


def _answered_elsewhere(chunks: Sequence[Chunk], overrides: Sequence[str], count: int) -> Answered:
    waiting = iter(chunks)
    with contextlib.ExitStack() as stack:
        busy = stack.enter_context(selectors.DefaultSelector())

        def assign(worker: subprocess.Popen[bytes]) -> None:
            assert worker.stdin and worker.stdout
            if chunk := next(waiting, None):
                # A dead process is reported when its replies are read.
                with contextlib.suppress(BrokenPipeError):
                    pickle.dump(chunk, worker.stdin)
                    worker.stdin.flush()
                busy.register(worker.stdout, selectors.EVENT_READ, (worker, chunk))

        for worker in [stack.enter_context(_worker(overrides)) for _ in range(count)]:
            assign(worker)
        while busy.get_map():
            for ready, _ in busy.select():
                worker, chunk = busy.unregister(ready.fileobj).data
                replies = _replies_from(worker)
                assign(worker)
                yield chunk, replies


@contextlib.contextmanager
def _worker(overrides: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    settings = {"OMP_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", _MODULE, *overrides],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **settings},
        # Ctrl-C is for the parent alone.
        start_new_session=True,
    )
    try:
        yield worker
    finally:
        worker.kill()
        worker.communicate()


def _replies_from(worker: subprocess.Popen[bytes]) -> list[str]:
    assert worker.stdout
    try:
        result = pickle.load(worker.stdout)
    except (EOFError, pickle.UnpicklingError):
        raise InputError(
            f"a predicting process died (status {worker.wait()}); the same command resumes,"
            " and fewer --processes need less memory"
        ) from None
    if isinstance(result, Exception):
        raise result
    return result


def _follow_parent(chunks: "queue.SimpleQueue[Chunk]") -> None:
    """Standard input ends with the parent, even a killed one, and then so does this process."""
    try:
        with os.fdopen(0, "rb") as source:
            while True:
                chunks.put(pickle.load(source))
    finally:
        os._exit(1)


def _work(overrides: Sequence[str]) -> None:
    chunks: queue.SimpleQueue[Chunk] = queue.SimpleQueue()
    threading.Thread(target=_follow_parent, args=[chunks], daemon=True).start()
    # Whatever a library prints must not get among the replies.
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with _answering(overrides) as answer:
        while True:
            try:
                pickle.dump(answer(chunks.get()), results)
            except (InputError, OSError) as error:
                pickle.dump(error, results)
            results.flush()


if __name__ == "__main__":
    _work(sys.argv[1:])
