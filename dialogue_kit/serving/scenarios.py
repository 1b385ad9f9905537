"""The scenarios on offer, as the page lists and shows them."""

from collections.abc import Sequence
from typing import Any

from dialogue_kit.records import Goal
from dialogue_kit.serving.limits import Refusal
from dialogue_kit.serving.service import Opening
from dialogue_kit.text import unsegment

_LISTED = 50


def numbered(openings: Sequence[Opening], number: str) -> Opening:
    if not (number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(openings)):
        raise Refusal(404, f"no such scenario; choose from 1 to {len(openings)}")
    return openings[int(number) - 1]


def title_of(opening: Opening) -> str:
    """The first goal and the target, or whatever else tells it from the others."""
    background = opening.background
    goals = (goal.label for goal in background.contest_goals[:2])
    hints = [
        *(fact.subject or fact.object for fact in background.knowledge[:1]),
        *(value for _, value in background.profile[:1]),
    ]
    return " → ".join(goals) or unsegment(next(iter(hints), ""))


def listing(titles: Sequence[str], query: str) -> dict[str, Any]:
    """The first scenarios that have this number, or every one of these words in their title."""
    words = set(query.casefold().split())
    found = [
        {"number": number, "title": title}
        for number, title in enumerate(titles, 1)
        if words == {str(number)} or all(word in title.casefold() for word in words)
    ]
    found.sort(key=lambda one: words != {str(one["number"])})
    return {"found": len(found), "scenarios": found[:_LISTED]}


def description(opening: Opening) -> dict[str, Any]:
    background = opening.background
    profile: dict[str, list[str]] = {}
    for key, value in background.profile:
        profile.setdefault(key, []).append(unsegment(value))
    return {
        "title": title_of(opening),
        "bot_opens": opening.bot_opens,
        "first_words": opening.first_words,
        "situation": unsegment(background.situation),
        "profile": list(profile.items()),
        **goal_panel(background.contest_goals, None),
    }


def goal_panel(path: Sequence[Goal], position: int | None) -> dict[str, Any]:
    steps = [{"type": goal.type, "topic": goal.topic} for goal in path]
    return {"goals": {"path": steps, "position": position}}
