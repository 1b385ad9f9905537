"""The `[k]` with which a DuRecDial utterance opens goal k."""

import re

from dialogue_kit.errors import InputError
from dialogue_kit.records import Goal

# The corpus sometimes lacks one bracket. `[ 3 个 字 ]` and `[2046]` are text.
_MARKER = re.compile(
    r"(?:[\[［]\s*(\d{1,2})(?:\s*[\]］]|(?!\d)(?![^\[\]]*\]))|(\d{1,2})\s*\])\s*",
)


def split_marker(utterance: str, name: str) -> tuple[int | None, str]:
    """The number of the goal that an utterance opens, if any, and its text."""
    number, start = None, 0
    while marker := _MARKER.match(utterance, start):
        number, start = int(marker[1] or marker[2]), marker.end()
    if start == len(utterance):
        raise InputError(f"{name} has a goal marker but no text")
    return number, utterance[start:]


def split_markers(utterances: list[str]) -> tuple[list[int | None], list[str]]:
    pairs = [split_marker(text, f"turn {number}") for number, text in enumerate(utterances, 1)]
    return [marker for marker, _ in pairs], [text for _, text in pairs]


def renumbered(markers: list[int | None], goal_count: int) -> list[int | None]:
    """Mend slips such as 1 2 2 4: with a marker for each goal, their order is enough."""
    if sum(marker is not None for marker in markers) != goal_count:
        return markers
    numbers = iter(range(1, goal_count + 1))
    return [None if marker is None else next(numbers) for marker in markers]


def goals_in_force(markers: list[int | None], numbered: dict[int, Goal]) -> list[Goal | None]:
    if all(marker is None for marker in markers):
        # Nothing says where the first goal ends.
        return [numbered.get(1) if index == 0 else None for index in range(len(markers))]
    goals, current = [], 1
    for marker in markers:
        current = current if marker is None else marker
        goals.append(numbered.get(current))
    return goals
