"""Whether a reply brings up the dialogue's target, and whether a planner chose the right goal."""

from collections.abc import Iterable, Sequence

import numpy as np

from dialogue_kit.metrics.protocols import words
from dialogue_kit.records import Goal, Sample, Turn
from dialogue_kit.text import unsegment


def due_target(sample: Sample) -> str:
    """The dialogue's target if this is its target turn, and otherwise empty.

    The target is the last topic of the plan, and its turn is where the reference is the first to
    name it. Turns labelled with another topic do not count, as a title may be an everyday word.
    """
    target = next((goal.topic for goal in reversed(sample.background.goals) if goal.topic), "")

    def raises(turn: Turn) -> bool:
        return (turn.goal is None or turn.goal.topic == target) and mentions(turn.text, target)

    if target and sample.reference and raises(sample.reference):
        return "" if any(map(raises, sample.history)) else target
    return ""


def mentions(text: str, name: str) -> bool:
    """Case, width, punctuation and segmentation do not matter."""
    said, wanted = (" ".join(words(unsegment(each))) for each in (text, name))
    return bool(wanted) and f" {wanted} " in f" {said} "


def goal_hits(goals: Iterable[Goal | None], samples: Sequence[Sample]) -> dict[str, np.ndarray]:
    """For type and topic, [samples, 2]: whether the plan was right, and whether it is judged."""
    hits = np.zeros((len(samples), 3), dtype=np.int64)
    for at, (planned, sample) in enumerate(zip(goals, samples, strict=True)):
        if planned and sample.reference and (true := sample.reference.goal):
            hits[at] = planned.type == true.type, planned.topic == true.topic, 1
    return {"goal_type_accuracy": hits[:, [0, 2]], "goal_topic_accuracy": hits[:, [1, 2]]}
