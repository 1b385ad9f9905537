"""The learned part of planning: which goal a reply had, and which the next one will have."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dialogue_kit.checkpoints import load_arrays, save_arrays
from dialogue_kit.corpora.goals import goal_about
from dialogue_kit.records import Background, Dialogue, Goal, Turn
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning.catalogue import Catalogue
from ernie_gen_rec.planning.features import (
    next_type_features,
    spoken_type_features,
    topic_features,
)
from ernie_gen_rec.planning.linear import Linear
from ernie_gen_rec.planning.progress import Progress, follow

# A goal may last as many bot turns as this share of the corpus's goals of its type do.
_USUAL = 0.95
_MODELS = ("spoken", "coming", "topic")


@dataclass(frozen=True)
class Predictor:
    types: list[str]
    usual_stay: dict[str, int]
    spoken: Linear
    coming: Linear
    # One score for any entity, from its place in the dialogue, so unseen items work.
    topic: Linear

    @classmethod
    def fitted(cls, dialogues: Sequence[Dialogue], types: list[str]) -> "Predictor":
        """dialogues: with a goal on every bot turn, and only the goals that a model is shown."""
        stays: dict[str, list[int]] = {}
        for dialogue in dialogues:
            goals = (turn.goal for turn in dialogue.turns if turn.is_bot and turn.goal)
            for goal_type, run in itertools.groupby(goal.type for goal in goals):
                stays.setdefault(goal_type, []).append(len(list(run)))

        def fit(features: Callable[[Progress, str], list[str]], strength: float) -> Linear:
            examples = (
                (features(progress, reply), types.index(goal.type))
                for progress, reply, goal in _labelled_turns(dialogues)
            )
            return Linear.fitted(examples, len(types), strength=strength)

        topics = (
            (topic_features(progress, goal.type, name), int(option.topic == goal.topic))
            for progress, _, goal in _labelled_turns(dialogues)
            for name, option in _options(progress.catalogue, goal.type)
        )
        return cls(
            types,
            {name: int(np.quantile(some, _USUAL, method="higher")) for name, some in stays.items()},
            fit(spoken_type_features, 3),
            fit(lambda progress, _: next_type_features(progress), 0.3),
            Linear.fitted(topics, 2, strength=1),
        )

    @classmethod
    def load(cls, path: Path) -> "Predictor":
        arrays, notes = load_arrays(path)
        return cls(notes["types"], notes["usual_stay"], *(Linear(arrays[one]) for one in _MODELS))

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).weights for name in _MODELS}
        save_arrays(path, arrays, {"types": self.types, "usual_stay": self.usual_stay})

    def progress(self, catalogue: Catalogue, history: Sequence[Turn]) -> Progress:
        *_, last = follow(
            catalogue, history, lambda so_far, turn: self.type_of(so_far, unsegment(turn.text))
        )
        return last

    def labelled(self, dialogue: Dialogue) -> Dialogue:
        """The dialogue's known turns, with the goals that the bot's words suggest."""
        turns = dialogue.known_turns
        steps = self.progress(Catalogue(dialogue.background), turns).steps
        # As in the corpus, a goal that offers several items has the last for its topic.
        runs = (list(run) for _, run in itertools.groupby(steps, lambda step: step.type))
        goals = (run[-1] for run in runs for _ in run)
        turns = tuple(replace(turn, goal=next(goals)) if turn.is_bot else turn for turn in turns)
        return Dialogue(dialogue.background, turns)

    def covers(self, background: Background) -> bool:
        """Whether a dialogue's goals are of the kind that was learned."""
        return any(goal.type in self.usual_stay for goal in background.goals)

    def type_of(self, progress: Progress, reply: str) -> str:
        scores = self.spoken.log_probabilities(spoken_type_features(progress, reply))
        return self.types[int(scores.argmax())]

    def next_types(self, progress: Progress, head: np.ndarray | None) -> dict[str, float]:
        """Each type's probability, likeliest first. head: the goal head's log-probabilities."""
        scores = self.coming.log_probabilities(next_type_features(progress))
        if head is not None:
            scores = (scores + head) / 2
        chances = np.exp(scores - np.logaddexp.reduce(scores))
        return {self.types[at]: float(chances[at]) for at in np.argsort(-chances, kind="stable")}

    def goals_of_type(self, progress: Progress, goal_type: str) -> list[Goal]:
        """The type with each topic that it could have, likeliest first."""

        def score(option: tuple[str, Goal]) -> float:
            return self.topic.log_probabilities(topic_features(progress, goal_type, option[0]))[1]

        options = sorted(_options(progress.catalogue, goal_type), key=score, reverse=True)
        return [goal for _, goal in options]


def _options(catalogue: Catalogue, goal_type: str) -> Iterator[tuple[str, Goal]]:
    yield "", Goal(goal_type)
    for name in catalogue.links:
        if (goal := goal_about(goal_type, [name])).topic:
            yield name, goal


def _labelled_turns(dialogues: Iterable[Dialogue]) -> Iterator[tuple[Progress, str, Goal]]:
    for dialogue in dialogues:
        stages = follow(
            Catalogue(dialogue.background),
            dialogue.turns,
            lambda _, turn: turn.goal.type if turn.goal else "",
        )
        for turn, progress in zip(dialogue.turns, stages, strict=False):
            if turn.is_bot and turn.goal:
                yield progress, unsegment(turn.text), turn.goal
