"""Replying to chunks of samples, in this process or in one for each core.

Decoding gains little from threads. A chunk is always decoded alone and on one thread, so its
replies do not depend on which process takes it, or when.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from dialogue_kit import runtime
from dialogue_kit.errors import InputError
from dialogue_kit.processes import WorkerDiedError, map_unordered
from dialogue_kit.records import Sample

if TYPE_CHECKING:
    from ernie_gen_rec.responder import Responder

# A process takes some seconds to start, which fewer chunks do not repay.
_CHUNKS_FOR_A_PROCESS = 4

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


def answer_chunks(chunks: Sequence[Chunk], overrides: Sequence[str], processes: int) -> Answered:
    """Each chunk with its replies, as it is finished. Closing this ends the processes."""
    answer = partial(_answer, tuple(overrides))
    try:
        if processes > 1:
            yield from map_unordered(answer, chunks, processes)
        else:
            yield from ((chunk, answer(chunk)) for chunk in chunks)
    except WorkerDiedError as error:
        raise InputError(
            f"a predicting process died (status {error.status}); the same command resumes,"
            " and fewer --processes need less memory"
        ) from None
    finally:
        _load.cache_clear()


def _answer(overrides: tuple[str, ...], chunk: Chunk) -> list[str]:
    runtime.start()
    import paddle

    paddle.base.core.set_num_threads(1)
    try:
        return list(_load(chunk.run, overrides).replies(chunk.samples))
    finally:
        paddle.base.core.set_num_threads(runtime.thread_count())


# Chunks come in the order of their sub-tasks, so one model at a time is enough.
@lru_cache(maxsize=1)
def _load(run: Path, overrides: tuple[str, ...]) -> "Responder":
    from ernie_gen_rec.responder import Responder

    return Responder.load(run, overrides)
