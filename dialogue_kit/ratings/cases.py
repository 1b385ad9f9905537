"""Choosing what is to be rated, and writing it out for a reader."""

import random
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from dialogue_kit.console import printable, say
from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.metrics.evaluation import dialogue_starts
from dialogue_kit.metrics.scoring_files import read_replies
from dialogue_kit.ratings.blinding import blinded
from dialogue_kit.ratings.transcripts import read_transcripts
from dialogue_kit.records import Goal, Sample, Turn
from dialogue_kit.text import unsegment

REFERENCE = "reference"
# GA-Dialogue's [ABSTRACT] and its like.
_PLACEHOLDER = re.compile(r"\[[A-Z]{5,}\]")


@dataclass(frozen=True)
class Case:
    """A sample or a scenario, with each system's answer to it."""

    # The line in the files of replies, or the scenario's number.
    number: int
    # Cases from one dialogue are not independent.
    dialogue: int
    # The cells that all systems share, by heading.
    shown: dict[str, str]
    answers: dict[str, str]


def reply_cases(
    corpus: Path, files: Mapping[str, Path], count: int, seed: int, *, with_reference: bool
) -> list[Case]:
    samples = [sample for dialogue in read_dialogues(corpus) for sample in dialogue.samples()]
    replies = {name: read_replies(path, len(samples), corpus) for name, path in files.items()}
    order: Iterable[int] = random.Random(seed).sample(range(len(samples)), len(samples))
    if with_reference:
        if missing := sum(sample.reference is None for sample in samples):
            raise InputError(f"{corpus}: {missing} of {len(samples)} samples have no reference")
        replies[REFERENCE] = [sample.reference.text for sample in samples if sample.reference]
        order = _keeping_the_secret(order, samples, replies[REFERENCE])
    starts = dialogue_starts(samples)
    return [
        Case(
            index + 1,
            bisect_right(starts, index),
            _context(samples[index]),
            {name: _spoken([Turn(texts[index], is_bot=True)]) for name, texts in replies.items()},
        )
        for index in sorted(islice(order, count))
    ]


def _keeping_the_secret(
    order: Iterable[int], samples: list[Sample], references: list[str]
) -> Iterator[int]:
    """Pass over a sample whose reference shows in another's history, or holds a placeholder."""
    shown: set[int] = set()
    secret: set[int] = set()
    for index in order:
        beginnings = [0]
        for text in (*(turn.text for turn in samples[index].history), references[index]):
            beginnings.append(hash((beginnings[-1], "".join(text.split()))))
        *history, whole = beginnings
        is_telling = whole in shown or not secret.isdisjoint(history)
        if not is_telling and not _PLACEHOLDER.search(references[index]):
            shown.update(history)
            secret.add(whole)
            yield index


def dialogue_cases(files: Mapping[str, Path], count: int, seed: int) -> list[Case]:
    transcripts = {name: read_transcripts(path) for name, path in files.items()}
    numbers = [set(by_number) for by_number in transcripts.values()]
    common = sorted(set.intersection(*numbers))
    if left_out := len(set.union(*numbers)) - len(common):
        say(f"{left_out:,} scenarios are not in every file, and are left out")
    cases = []
    for number in sorted(random.Random(seed).sample(common, min(count, len(common)))):
        played = {name: by_number[number] for name, by_number in transcripts.items()}
        plans = [transcript.goals for transcript in played.values()]
        # A goal that only one system had would name it.
        goals = [goal for goal in plans[0] if all(goal in plan for plan in plans)]
        if any(plans) and not goals:
            raise InputError(f"scenario {number} has other goals in each file; play the same file")
        answers = {name: _spoken(transcript.turns) for name, transcript in played.items()}
        cases.append(Case(number, number, {"goals": _goals(goals)}, answers))
    return cases


def _context(sample: Sample) -> dict[str, str]:
    background = sample.background
    situation = [("situation", background.situation)] if background.situation else []
    return {
        "goals": _goals(background.goals),
        "profile": _listed([*situation, *background.profile]),
        "knowledge": _listed(background.knowledge),
        "history": _spoken(sample.history) or "(the bot opens)",
    }


def _goals(goals: Iterable[Goal]) -> str:
    return _listed((goal.type, goal.topic) for goal in goals)


def _listed(entries: Iterable[Iterable[str]]) -> str:
    lines = (" | ".join(unsegment(printable(part)) for part in parts if part) for parts in entries)
    return "\n".join(f"• {line}" for line in lines)


def _spoken(turns: Iterable[Turn]) -> str:
    # The label also keeps a spreadsheet from taking a reply such as 3/4 for a date.
    return "\n".join(
        f"{'bot' if turn.is_bot else 'user'}: {blinded(turn.text) or '(nothing)'}" for turn in turns
    )
