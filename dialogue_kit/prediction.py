"""Replying to every sample of a file, with any model."""

import itertools
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from dialogue_kit import runtime
from dialogue_kit.console import say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from dialogue_kit.metrics.files import read_replies
from dialogue_kit.outputs import Output
from dialogue_kit.processes import Pool
from dialogue_kit.progress import progress, track
from dialogue_kit.records import Background, Sample
from dialogue_kit.resuming import kept_progress
from dialogue_kit.spool import SpooledSamples
from dialogue_kit.text import unsegment

CHUNK_SAMPLES, _LAST_CHUNK_SAMPLES = 64, 8
# So many samples are read ahead to find those that share a background. This bounds memory.
_SAMPLES_SORTED = 8192


class Responder(Protocol):
    def replies(self, samples: Iterable[Sample]) -> Iterator[str]: ...


@dataclass(frozen=True)
class Loader:
    """How any process gets a responder: `load(run, overrides)`, a function of some module."""

    load: Callable[[Path, Sequence[str]], Responder]
    run: Path
    overrides: tuple[str, ...] = ()


class Chunk(NamedTuple):
    """Samples that are answered together, each with its place in the output."""

    loader: Loader
    indexes: tuple[int, ...]
    samples: tuple[Sample, ...]


Answered = Generator[tuple[Chunk, list[str]], None, None]


def read_samples(path: Path) -> Iterator[Sample]:
    for dialogue in read_dialogues(path):
        yield from dialogue.samples()


def _count_samples(path: Path) -> int:
    # Counting first also finds a bad line before any time is spent on the good ones.
    return sum(1 for _ in read_samples(path))


def by_conversation(samples: Iterable[Sample], start: int = 0) -> Iterator[tuple[int, Sample]]:
    """Each sample with its index, reordered so that a conversation's are encoded together."""
    numbered = enumerate(samples, start)
    while window := list(itertools.islice(numbered, _SAMPLES_SORTED)):
        groups: dict[Background, list[tuple[int, Sample]]] = {}
        for index, sample in window:
            groups.setdefault(sample.background, []).append((index, sample))
        for group in groups.values():
            yield from sorted(group, key=lambda one: [turn.text for turn in one[1].history])


def cut_into_chunks(
    loader: Loader, numbered: Iterator[tuple[int, Sample]], sizes: Iterator[int]
) -> Iterator[Chunk]:
    while some := list(itertools.islice(numbered, next(sizes))):
        yield Chunk(loader, *zip(*some, strict=True))


def _taper(count: int, processes: int) -> Iterator[int]:
    """Chunks' sizes, which shrink towards the end so that the processes finish together."""
    while True:
        size = min(CHUNK_SAMPLES, max(count // (2 * processes), _LAST_CHUNK_SAMPLES))
        count -= size
        yield size


def process_count(wanted: int | None, chunks: int) -> int:
    """By default one for each core, but a single one on a GPU. None is left without a chunk."""
    count = min(wanted or runtime.thread_count(), chunks)
    if count < 2 or wanted:
        return max(1, count)
    runtime.start()
    return 1 if runtime.on_gpu() else count


def answer_chunks(
    chunks: Iterable[Chunk], processes: int, responder: Responder | None = None
) -> Answered:
    """Each chunk with its replies, as it is finished. Closing this ends the processes.

    A chunk is always decoded alone and on one thread, so its replies do not depend on which
    process takes it, or when. responder: this process's, if it has one for every chunk.
    """

    def answer_here(chunk: Chunk) -> list[str]:
        with one_thread():
            return list((responder or _load(chunk.loader)).replies(chunk.samples))

    waiting = iter(chunks)
    if not (first := next(waiting, None)):
        return
    prepare = partial(call_responder, first.loader, "replies", ())
    try:
        with closing(Pool(processes - 1, prepare)) as pool:
            yield from pool.map_unordered(_answer, itertools.chain([first], waiting), answer_here)
    finally:
        _load.cache_clear()


def call_responder(loader: Loader, method: str, samples: Sequence[Sample]) -> list[Any]:
    """The responder stays loaded for the next call."""
    return list(getattr(_load(loader), method)(samples))


def _answer(chunk: Chunk) -> list[str]:
    return call_responder(chunk.loader, "replies", chunk.samples)


@contextmanager
def one_thread() -> Iterator[None]:
    """Decoding gains little from threads, and the other cores have processes of their own."""
    runtime.start()
    import paddle

    paddle.base.core.set_num_threads(1)
    try:
        yield
    finally:
        paddle.base.core.set_num_threads(runtime.thread_count())


# A run's chunks come together, so one model at a time is enough.
@lru_cache(maxsize=1)
def _load(loader: Loader) -> Responder:
    runtime.start()
    return loader.load(loader.run, loader.overrides)


def predict(
    responder: Responder,
    path: Path,
    out: Path,
    *,
    origin: str = "",
    overwrite: bool = False,
    loader: Loader | None = None,
) -> None:
    """Write one reply a line, in the order of the input.

    origin: all that the replies depend on, from `Recorder.origin`. With it, a stopped call resumes.
    loader: of another such responder. With it, a long file gets a process for each core.
    """
    total = _count_samples(path)
    output = Output(out, "file of replies", [path], overwrite=overwrite)
    job = origin or uuid.uuid4().hex
    with kept_progress(out.with_name(f"{out.name}.progress"), job) as kept:
        if done := len(kept.replies):
            say(f"Resumed after {done:,} of {total:,} replies")
        left = (one for one in by_conversation(read_samples(path)) if one[0] not in kept.replies)
        answers = _answer_all(responder, loader, left, total - done)
        with closing(answers), progress("replies", total, done) as update:
            for index, reply in answers:
                kept.add(index, [reply])
                update(len(kept.replies))
        with output.open(origin) as file:
            file.writelines(f"{kept.replies[index][0]}\n" for index in range(total))


def _answer_all(
    responder: Responder, loader: Loader | None, numbered: Iterator[tuple[int, Sample]], count: int
) -> Generator[tuple[int, str], None, None]:
    """Each of `count` samples' index and reply, in any order."""
    if loader and (processes := process_count(None, count // CHUNK_SAMPLES)) > 1:
        chunks = cut_into_chunks(loader, numbered, _taper(count, processes))
        with closing(answer_chunks(chunks, processes, responder)) as answers:
            for chunk, replies in answers:
                yield from zip(chunk.indexes, replies, strict=True)
    else:
        asked, kept = itertools.tee(numbered)
        texts = responder.replies(sample for _, sample in asked)
        yield from zip((index for index, _ in kept), texts, strict=True)


def show_replies(
    path: Path,
    replies: Path,
    count: int,
    readable: Callable[[str, Sample], str] = lambda text, _: text,
) -> None:
    """Print the first `count` replies, each with what it answers and its reference."""
    pairs = zip(read_samples(path), read_lines(replies), strict=True)
    for sample, (_, reply) in itertools.islice(pairs, max(count, 0)):
        asked = unsegment(sample.history[-1].text) if sample.history else "(the bot opens)"
        say(f"\nuser:      {asked}")
        say(f"bot:       {readable(reply, sample)}")
        if sample.reference:
            say(f"reference: {readable(unsegment(sample.reference.text), sample)}")


def read_test(path: Path) -> Sequence[Sample]:
    """A file's samples, which must all have references."""
    samples = SpooledSamples(read_dialogues(path))
    if missing := sum(sample.reference is None for sample in samples):
        raise InputError(f"{path}: {missing} of {len(samples)} samples have no reference reply")
    return samples


def replies_to_score(
    responder: Responder, path: Path, replies: Path | None, loader: Loader | None = None
) -> tuple[list[str], Sequence[Sample]]:
    """The replies in a file, or else fresh ones, with their samples."""
    samples = read_test(path)
    if replies:
        return read_replies(replies, samples, path), samples
    answers = _answer_all(responder, loader, by_conversation(samples), len(samples))
    with closing(answers):
        return [reply for _, reply in sorted(track(answers, "replies", len(samples)))], samples
