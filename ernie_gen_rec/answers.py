"""A reply, with what a person watching the conversation is shown beside it."""

from typing import NamedTuple

from dialogue_kit.records import Fact, Goal


class Answer(NamedTuple):
    reply: str
    # The facts that the reply says.
    facts: tuple[Fact, ...]
    # The goals behind, in hand and ahead. Without planning, the goals that the model is shown.
    path: tuple[Goal, ...]
    # The place in `path` of the reply's goal, or None without planning.
    position: int | None
    # False for one of the planner's set replies.
    generated: bool = True

    @property
    def goal(self) -> Goal | None:
        return None if self.position is None else self.path[self.position]
