"""Replying to every sample of a file, with any model."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Protocol

from dialogue_kit.console import say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines, replacing
from dialogue_kit.metrics.evaluation import read_replies
from dialogue_kit.progress import track
from dialogue_kit.records import Sample
from dialogue_kit.runs import Run
from dialogue_kit.text import unsegment


class Responder(Protocol):
    def replies(self, samples: Iterable[Sample]) -> Iterator[str]: ...


def read_samples(path: Path) -> Iterator[Sample]:
    for dialogue in read_dialogues(path):
        yield from dialogue.samples()


def replies_to(responder: Responder, path: Path) -> Iterator[str]:
    """A reply to each sample of a file, with progress."""
    # Counting first also finds a bad line before any time is spent on the good ones.
    total = sum(1 for _ in read_samples(path))
    return track(responder.replies(read_samples(path)), "replies", total)


def check_output(out: Path, source: Path) -> None:
    target = out.resolve()
    if (out.exists() and out.samefile(source)) or Run(target.parent).owns(target):
        raise InputError(f"{out}: the replies need a file of their own")


def predict(responder: Responder, path: Path, out: Path) -> None:
    """Write one reply a line, in the order of the input."""
    check_output(out, path)
    with replacing(out) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{reply}\n" for reply in replies_to(responder, path))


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


def replies_to_score(
    responder: Responder, path: Path, replies: Path | None
) -> tuple[list[str], list[Sample]]:
    """The replies in a file, or else fresh ones, with their samples, which all have references."""
    samples = list(read_samples(path))
    if missing := sum(sample.reference is None for sample in samples):
        raise InputError(f"{path}: {missing} of {len(samples)} samples have no reference reply")
    if replies:
        return read_replies(replies, len(samples), path), samples
    return list(replies_to(responder, path)), samples
