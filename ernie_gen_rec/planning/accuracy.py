"""How often the planned goal is the one that the corpus's own reply had."""

from collections.abc import Iterable, Sequence

import numpy as np

from dialogue_kit.records import Goal, Sample


def goal_accuracy(goals: Iterable[Goal | None], samples: Sequence[Sample]) -> dict[str, float]:
    """Over labelled turns, over those where the goal changes, and over those with a topic."""
    turns = []
    for planned, sample in zip(goals, samples, strict=True):
        if planned and sample.reference and (true := sample.reference.goal):
            before = next((turn.goal for turn in reversed(sample.history) if turn.is_bot), true)
            # The opening goal is given, so it does not count as a change.
            changes = before is not None and before != true
            right = planned.type == true.type, planned.topic == true.topic
            turns.append((*right, changes, bool(true.topic)))
    if not turns:
        return {}
    types, topics, changing, with_topic = np.array(turns).T
    scores: dict[str, float] = {}
    for suffix, chosen in (("", np.ones_like(types)), ("_on_change", changing)):
        scores[f"goal_turns{suffix}"] = int(chosen.sum())
        if chosen.any():
            scores[f"goal_type_accuracy{suffix}"] = float(types[chosen].mean())
            scores[f"goal_topic_accuracy{suffix}"] = float(topics[chosen].mean())
    if with_topic.any():
        scores["goal_topic_accuracy_with_topic"] = float(topics[with_topic].mean())
    return scores
