"""What a model gives the server, and its scenarios as the page lists and shows them."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from dialogue_kit.files import sha256
from dialogue_kit.intents.classifier import shipped_classifier
from dialogue_kit.prediction import Responder
from dialogue_kit.records import Background, Fact, Goal, Sample, Turn
from dialogue_kit.runs import Run
from dialogue_kit.text import fold, unsegment

T = TypeVar("T")

# The samples that the model takes at once. More would gain little, and keep everyone waiting.
BATCH_SIZE = 16
_LISTED = 50


class Job(NamedTuple):
    """Items for `run`, which gives a result for each, the same whatever else it is given."""

    run: Callable[[list[Any]], Iterable[Any]]
    items: Sequence[Any]


# Work for the model, which returns its result. It yields None wherever another request may have a
# turn, or a `Job`, to be run along with those of other requests, and is then sent its results.
Steps = Generator[Job | None, Any, T]


class RequestError(Exception):
    """An HTTP status, and a message that holds nothing of the request and so may be logged."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class GraphOverview(NamedTuple):
    """What the first screen says of a graph."""

    entities: int
    facts: int
    predicates: Sequence[str] = ()
    questions: Sequence[str] = ()
    # Whether counting stopped early, so that the graph is larger than this.
    is_partial: bool = False


class Opening(NamedTuple):
    """A scenario on offer. `first_words` are an example of what the user might say."""

    background: Background
    bot_opens: bool = False
    first_words: str = ""
    overview: GraphOverview | None = None


class Reply(NamedTuple):
    text: str
    facts: Sequence[Fact]
    # What the page shows beside the conversation, as JSON: `goals` or `graph`.
    panel: dict[str, Any]


def _find_intent(_: Background, history: Sequence[Turn]) -> str | None:
    return shipped_classifier().find_intent(history)


class Service(NamedTuple):
    """`responder` and `converse` are used only on the thread that runs the server."""

    name: str
    openings: Sequence[Opening]
    responder: Responder
    # The history ends with the user's turn, or is empty when the bot opens.
    converse: Callable[[Background, Sequence[Turn]], Steps[Reply]]
    # From `fingerprint_run`. Without one, the page takes each start of the server for another run.
    fingerprint: str = ""
    # Of the user's last turn. By default, from its n-grams alone.
    find_intent: Callable[[Background, Sequence[Turn]], str | None] = _find_intent

    def replies(self, samples: Sequence[Sample]) -> Steps[list[str]]:
        """In growing batches, so that a request which is given up at once has cost little."""
        replies: list[str] = []
        while (done := len(replies)) < len(samples):
            size = min(done + 1, BATCH_SIZE)
            replies += yield Job(self.responder.replies, samples[done : done + size])
        return replies


def fingerprint_run(folder: Path, *extras: str) -> str:
    """Changes with a run's recipe, any of its weights or `extras`, but not when the run moves."""
    run = Run(folder)
    weights = [path for path in folder.rglob(f"*{run.weights.suffix}") if path != run.state]
    return _digest(sorted(map(sha256, [run.recipe, *weights])), extras)


def fingerprint_scenario(service: Service, opening: Opening) -> str:
    """A conversation may go on only while this stays the same."""
    return _digest(service.name, service.fingerprint, opening.background, opening.bot_opens)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def find_scenario(openings: Sequence[Opening], number: str) -> Opening:
    if not (number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(openings)):
        raise RequestError(404, f"no such scenario; choose from 1 to {len(openings)}")
    return openings[int(number) - 1]


def scenario_title(opening: Opening) -> str:
    """The first goal and the target, or whatever else tells it from the others."""
    background = opening.background
    goals = (goal.label for goal in background.contest_goals[:2])
    hints = [
        *(fact.subject or fact.object for fact in background.knowledge[:1]),
        *(value for _, value in background.profile[:1]),
    ]
    return " → ".join(goals) or unsegment(next(iter(hints), ""))


def search_scenarios(titles: Sequence[str], query: str) -> dict[str, Any]:
    """The first scenarios that have this number, or every one of these words in their title."""
    words = set(fold(query).split())
    found = [
        {"number": number, "title": title}
        for number, title in enumerate(titles, 1)
        if words == {str(number)} or all(word in fold(title) for word in words)
    ]
    found.sort(key=lambda one: words != {str(one["number"])})
    return {"found": len(found), "scenarios": found[:_LISTED]}


def describe_scenario(service: Service, opening: Opening) -> dict[str, Any]:
    background = opening.background
    profile: dict[str, list[str]] = {}
    for key, value in background.profile:
        profile.setdefault(key, []).append(unsegment(value))
    return {
        "title": scenario_title(opening),
        "fingerprint": fingerprint_scenario(service, opening),
        "overview": opening.overview and opening.overview._asdict(),
        "bot_opens": opening.bot_opens,
        "first_words": opening.first_words,
        "situation": unsegment(background.situation),
        "profile": list(profile.items()),
        **goal_panel(background.contest_goals, None),
    }


def goal_panel(path: Sequence[Goal], position: int | None) -> dict[str, Any]:
    steps = [{"type": goal.type, "topic": goal.topic} for goal in path]
    return {"goals": {"path": steps, "position": position}}
