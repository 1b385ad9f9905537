"""The classes of the two goal heads."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from dialogue_kit.files import read_json, write_json
from dialogue_kit.records import Goal


@dataclass(frozen=True)
class GoalLabels:
    """The types and topics of the training data. A goal without a topic has the topic ""."""

    types: list[str]
    topics: list[str]

    @classmethod
    def of(cls, goals: Iterable[Goal]) -> "GoalLabels":
        pairs = {(goal.type, goal.topic) for goal in goals}
        return cls(sorted({kind for kind, _ in pairs}), sorted({topic for _, topic in pairs}))

    @classmethod
    def load(cls, path: Path) -> "GoalLabels":
        return cls(**read_json(path))

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    def classes(self, goal: Goal | None) -> dict[str, int]:
        """A goal's class for each head that knows it."""
        wanted = {"goal_type": goal.type, "goal_topic": goal.topic} if goal else {}
        return {
            head: self.heads[head][name]
            for head, name in wanted.items()
            if name in self.heads[head]
        }

    @cached_property
    def heads(self) -> dict[str, dict[str, int]]:
        names = {"goal_type": self.types, "goal_topic": self.topics}
        return {head: {name: i for i, name in enumerate(some)} for head, some in names.items()}
