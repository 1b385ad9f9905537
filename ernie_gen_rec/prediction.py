"""Predicting and scoring a whole file."""

import itertools
import math
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from dialogue_kit.console import say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines, replacing
from dialogue_kit.metrics import evaluate_replies
from dialogue_kit.metrics.scoring_files import read_replies
from dialogue_kit.records import Sample
from dialogue_kit.runs import Run
from dialogue_kit.text import unsegment
from dialogue_kit.training.update import total_losses
from ernie_gen_rec.examples import RowExamples
from ernie_gen_rec.objective import RecommenderTask
from ernie_gen_rec.responder import Responder

_REPORT_SECONDS = 20


def read_samples(path: Path) -> Iterator[Sample]:
    for dialogue in read_dialogues(path):
        yield from dialogue.samples()


def replies_to(responder: Responder, path: Path) -> Iterator[str]:
    """A reply to each sample of a file, with progress."""
    # Counting first also finds a bad line before any time is spent on the good ones.
    total = sum(1 for _ in read_samples(path))
    started = reported = time.monotonic()
    for done, reply in enumerate(responder.replies(read_samples(path)), 1):
        yield reply
        if (now := time.monotonic()) - reported > _REPORT_SECONDS:
            left = timedelta(seconds=round((now - started) * (total - done) / done))
            say(f"{done:,} of {total:,} replies ({left} left)")
            reported = now


def predict(responder: Responder, path: Path, out: Path) -> None:
    """Write one reply a line, in the order of the input."""
    target = out.resolve()
    if (out.exists() and out.samefile(path)) or Run(target.parent).owns(target):
        raise InputError(f"{out}: the replies need a file of their own")
    with replacing(out) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{reply}\n" for reply in replies_to(responder, path))


def show_replies(path: Path, replies: Path, count: int) -> None:
    """Print the first `count` replies, each with what it answers and its reference."""
    pairs = zip(read_samples(path), read_lines(replies), strict=True)
    for sample, (_, reply) in itertools.islice(pairs, max(count, 0)):
        asked = unsegment(sample.history[-1].text) if sample.history else "(the bot opens)"
        say(f"\nuser:      {asked}")
        say(f"bot:       {reply}")
        if sample.reference:
            say(f"reference: {unsegment(sample.reference.text)}")


def evaluate(
    responder: Responder, path: Path, *, protocol: str = "lin2021", replies: Path | None = None
) -> dict[str, Any]:
    """Score the replies in a file, or fresh ones, and measure perplexity on the references."""
    samples = list(read_samples(path))
    if missing := sum(sample.reference is None for sample in samples):
        raise InputError(f"{path}: {missing} of {len(samples)} samples have no reference reply")
    texts = (
        read_replies(replies, len(samples), path) if replies else list(replies_to(responder, path))
    )
    return evaluate_replies(texts, samples, protocol) | {"perplexity": perplexity(responder, path)}


def perplexity(responder: Responder, path: Path) -> float:
    """Per token of the word flow, end token included, over every bucket."""
    bundle = responder.bundle
    examples = RowExamples(
        read_dialogues(path), bundle.layout, bundle.recipe, set(), training=False
    )
    task = RecommenderTask(bundle.model, bundle.recipe.objective, bundle.labels)
    totals = total_losses(
        task, (examples.row(index, None) for index in range(len(examples.lengths)))
    )
    return math.exp(totals[0, 0] / totals[1, 0])
