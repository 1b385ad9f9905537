"""The record types that every corpus is read into.

Text stays as the file has it, segmented or not, so that word-level scores see the corpus's words.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple


class Fact(NamedTuple):
    """A triple. A free sentence of knowledge has only an object."""

    subject: str
    predicate: str
    object: str


@dataclass(frozen=True)
class Goal:
    """One step of a conversation's plan. `type` and `topic` are unsegmented."""

    type: str
    topic: str = ""
    # Every item that the goal names, in order: a recommendation may offer several.
    entities: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.type} {self.topic}".strip()


@dataclass(frozen=True)
class Background:
    """What the bot knows before anyone speaks."""

    # In order. Where a file hides the middle of the plan, only the goals that it shows.
    goals: tuple[Goal, ...] = ()
    situation: str = ""
    # (key, value), a pair for each value. A persona sentence has an empty key.
    profile: tuple[tuple[str, str], ...] = ()
    knowledge: tuple[Fact, ...] = ()

    @property
    def contest_goals(self) -> tuple[Goal, ...]:
        """The first goal and the last two, which are all that the contest's test files show."""
        return self.goals[:1] + self.goals[1:][-2:]

    def profile_entries(self) -> list[tuple[str, list[str]]]:
        """Each persona sentence alone, and then each key with all its values."""
        values: dict[str, list[str]] = {}
        for key, value in self.profile:
            values.setdefault(key, []).append(value)
        sentences = [("", [sentence]) for sentence in values.pop("", [])]
        return sentences + list(values.items())


@dataclass(frozen=True)
class Turn:
    text: str
    is_bot: bool
    # Labels, for training and scoring only: the goal in force and the facts used, where known.
    goal: Goal | None = None
    facts: tuple[Fact, ...] = ()


@dataclass(frozen=True)
class Sample:
    """One reply to write. `reference` is for scoring only."""

    background: Background
    history: tuple[Turn, ...]
    reference: Turn | None = None


class Probe(NamedTuple):
    """An utterance that could stand in for the user's last, and whether it leaves the topic."""

    text: str
    switches: bool


@dataclass(frozen=True)
class Dialogue:
    """A whole conversation, or with `is_request` a history that asks for one more bot turn.

    A request's `reference` is that turn, where the file gives it.
    """

    background: Background
    turns: tuple[Turn, ...]
    is_request: bool = False
    reference: Turn | None = None
    probes: tuple[Probe, ...] = ()

    @property
    def known_turns(self) -> tuple[Turn, ...]:
        """Every turn that can be trained on."""
        return self.turns if self.reference is None else (*self.turns, self.reference)

    def samples(self) -> Iterator[Sample]:
        """What `predict` answers: a request's next turn, or each bot turn of a whole dialogue."""
        if self.is_request:
            yield Sample(self.background, self.turns, self.reference)
            return
        for index, turn in enumerate(self.turns):
            if turn.is_bot:
                yield Sample(self.background, self.turns[:index], turn)
