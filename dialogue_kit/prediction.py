"""Replying to every sample of a file, with any model."""

import itertools
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Protocol

from dialogue_kit.console import say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from dialogue_kit.metrics.files import read_replies
from dialogue_kit.outputs import Output
from dialogue_kit.progress import progress, track
from dialogue_kit.records import Sample
from dialogue_kit.resuming import kept_progress
from dialogue_kit.text import unsegment


class Responder(Protocol):
    def replies(self, samples: Iterable[Sample]) -> Iterator[str]: ...


def read_samples(path: Path) -> Iterator[Sample]:
    for dialogue in read_dialogues(path):
        yield from dialogue.samples()


def replies_to(responder: Responder, path: Path) -> Iterator[str]:
    """A reply to each sample of a file, with progress."""
    return track(responder.replies(read_samples(path)), "replies", _count_samples(path))


def _count_samples(path: Path) -> int:
    # Counting first also finds a bad line before any time is spent on the good ones.
    return sum(1 for _ in read_samples(path))


def predict(
    responder: Responder, path: Path, out: Path, *, origin: str = "", overwrite: bool = False
) -> None:
    """Write one reply a line, in the order of the input.

    origin: all that the replies depend on, from `Recorder.origin`. With it, a stopped call resumes.
    """
    total = _count_samples(path)
    output = Output(out, "file of replies", [path], overwrite=overwrite)
    job = origin or uuid.uuid4().hex
    with kept_progress(out.with_name(f"{out.name}.progress"), job) as kept:
        if done := len(kept.replies):
            say(f"Resumed after {done:,} of {total:,} replies")
        left = itertools.islice(read_samples(path), done, None)
        with progress("replies", total, done) as update:
            for index, reply in enumerate(responder.replies(left), done):
                kept.add(index, [reply])
                update(index + 1)
        with output.open(origin) as file:
            file.writelines(f"{reply}\n" for (reply,) in kept.replies.values())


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


def read_test(path: Path) -> list[Sample]:
    """A file's samples, which must all have references."""
    samples = list(read_samples(path))
    if missing := sum(sample.reference is None for sample in samples):
        raise InputError(f"{path}: {missing} of {len(samples)} samples have no reference reply")
    return samples


def replies_to_score(
    responder: Responder, path: Path, replies: Path | None
) -> tuple[list[str], list[Sample]]:
    """The replies in a file, or else fresh ones, with their samples."""
    samples = read_test(path)
    if replies:
        return read_replies(replies, samples, path), samples
    return list(replies_to(responder, path)), samples
