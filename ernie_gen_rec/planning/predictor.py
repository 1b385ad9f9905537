"""The learned part of planning: which goal a reply had, and which the next one will have.

Saved predictors hold the hashes of feature names, so a changed name is a new format.
"""

import itertools
import re
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dialogue_kit.corpora.goals import goal_about
from dialogue_kit.intents.classifier import Classifier, shipped_classifier
from dialogue_kit.nn.checkpoints import load_arrays, save_arrays
from dialogue_kit.questions.language import is_question
from dialogue_kit.records import Background, Dialogue, Goal, Turn
from dialogue_kit.text import unsegment
from ernie_gen_rec.planning.catalogue import Catalogue, Kind, name_of, target_of
from ernie_gen_rec.planning.state import DialogueState, track_states

_BUCKETS = 2**15

# A goal may last as many bot turns as this share of the corpus's goals of its type do.
_USUAL = 0.95
_MODELS = ("spoken", "coming", "topic")

_READ_CHARACTERS = 60
_LONG_STAY = 5


class Linear(NamedTuple):
    """Logistic regression on named features, which are hashed so that no corpus text is kept."""

    # [buckets, classes]. Every example has the empty feature, whose row is the bias.
    weights: np.ndarray

    @classmethod
    def fit(
        cls, examples: Iterable[tuple[Sequence[str], int]], classes: int, *, strength: float
    ) -> "Linear":
        """A class that no example has is never predicted. `strength` is scikit-learn's C."""
        from scipy.sparse import csr_matrix
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        rows, labels = zip(
            *((_hash_features(some), label) for some, label in examples), strict=True
        )
        seen = np.unique(labels)
        weights = np.zeros((_BUCKETS, classes), "float32")
        weights[_hash_features([]), np.setdiff1d(np.arange(classes), seen)] = -1e4
        if len(seen) > 1:
            used, columns = np.unique(np.concatenate(rows), return_inverse=True)
            starts = np.cumsum([0, *map(len, rows)])
            matrix = csr_matrix((np.ones(len(columns), "float32"), columns, starts))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                model = LogisticRegression(C=strength, fit_intercept=False).fit(matrix, labels)
            # For two classes there is one row of weights, which is the second's.
            weights[np.ix_(used, seen[-len(model.coef_) :])] = model.coef_.T
        return cls(weights)

    def log_probabilities(self, features: Sequence[str]) -> np.ndarray:
        scores = self.weights[_hash_features(features)].sum(axis=0)
        return scores - np.logaddexp.reduce(scores)


def _hash_features(features: Sequence[str]) -> np.ndarray:
    return np.unique([zlib.crc32(name.encode()) % _BUCKETS for name in ("", *features)])


@dataclass(frozen=True)
class Predictor:
    types: list[str]
    usual_stay: dict[str, int]
    spoken: Linear
    coming: Linear
    # One score for any entity, from its place in the dialogue, so unseen items work.
    topic: Linear
    # It is saved apart, since a planner may have none of its own.
    classifier: Classifier = field(default_factory=shipped_classifier)

    @classmethod
    def fit(cls, dialogues: Sequence[Dialogue], types: list[str]) -> "Predictor":
        """dialogues: with a goal on every bot turn, and only the goals that a model is shown."""
        stays: dict[str, list[int]] = {}
        for dialogue in dialogues:
            goals = (turn.goal for turn in dialogue.turns if turn.is_bot and turn.goal)
            for goal_type, run in itertools.groupby(goal.type for goal in goals):
                stays.setdefault(goal_type, []).append(len(list(run)))

        def fit(features: Callable[[DialogueState, str], list[str]], strength: float) -> Linear:
            examples = (
                (features(state, reply), types.index(goal.type))
                for state, reply, goal in _labelled_turns(dialogues)
            )
            return Linear.fit(examples, len(types), strength=strength)

        topics = (
            (topic_features(state, goal.type, name), int(option.topic == goal.topic))
            for state, _, goal in _labelled_turns(dialogues)
            for name, option in _options(state.catalogue, goal.type)
        )
        return cls(
            types,
            {name: int(np.quantile(some, _USUAL, method="higher")) for name, some in stays.items()},
            fit(spoken_type_features, 3),
            fit(lambda state, _: next_type_features(state), 0.3),
            Linear.fit(topics, 2, strength=1),
        )

    @classmethod
    def load(cls, path: Path) -> "Predictor":
        arrays, notes = load_arrays(path)
        spoken, coming, topic = (Linear(arrays[name]) for name in _MODELS)
        return cls(notes["types"], notes["usual_stay"], spoken, coming, topic)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).weights for name in _MODELS}
        save_arrays(path, arrays, {"types": self.types, "usual_stay": self.usual_stay})

    def track(self, catalogue: Catalogue, history: Sequence[Turn]) -> DialogueState:
        *_, last = track_states(
            catalogue,
            history,
            lambda so_far, turn: self.type_of(so_far, unsegment(turn.text)),
            self.classifier,
        )
        return last

    def label(self, dialogue: Dialogue) -> Dialogue:
        """The dialogue's known turns, with the goals that the bot's words suggest."""
        turns = dialogue.known_turns
        steps = self.track(Catalogue(dialogue.background), turns).steps
        # As in the corpus, a goal that offers several items has the last for its topic.
        runs = (list(run) for _, run in itertools.groupby(steps, lambda step: step.type))
        goals = (run[-1] for run in runs for _ in run)
        turns = tuple(replace(turn, goal=next(goals)) if turn.is_bot else turn for turn in turns)
        return Dialogue(dialogue.background, turns)

    def covers(self, background: Background) -> bool:
        """Whether a dialogue's goals are of the kind that was learned."""
        return any(goal.type in self.usual_stay for goal in background.goals)

    def type_of(self, state: DialogueState, reply: str) -> str:
        scores = self.spoken.log_probabilities(spoken_type_features(state, reply))
        return self.types[int(scores.argmax())]

    def next_types(self, state: DialogueState, head: np.ndarray | None) -> dict[str, float]:
        """Each type's probability, likeliest first. head: the goal head's log-probabilities."""
        scores = self.coming.log_probabilities(next_type_features(state))
        if head is not None:
            scores = (scores + head) / 2
        chances = np.exp(scores - np.logaddexp.reduce(scores))
        return {self.types[at]: float(chances[at]) for at in np.argsort(-chances, kind="stable")}

    def goals_of_type(self, state: DialogueState, goal_type: str) -> list[Goal]:
        """The type with each topic that it could have, likeliest first."""

        def score(option: tuple[str, Goal]) -> float:
            return self.topic.log_probabilities(topic_features(state, goal_type, option[0]))[1]

        options = sorted(_options(state.catalogue, goal_type), key=score, reverse=True)
        return [goal for _, goal in options]


def _options(catalogue: Catalogue, goal_type: str) -> Iterator[tuple[str, Goal]]:
    yield "", Goal(goal_type)
    for name in catalogue.links:
        if (goal := goal_about(goal_type, [name])).topic:
            yield name, goal


def _labelled_turns(dialogues: Iterable[Dialogue]) -> Iterator[tuple[DialogueState, str, Goal]]:
    for dialogue in dialogues:
        states = track_states(
            Catalogue(dialogue.background),
            dialogue.turns,
            lambda _, turn: turn.goal.type if turn.goal else "",
            shipped_classifier(),
        )
        for turn, state in zip(dialogue.turns, states, strict=False):
            if turn.is_bot and turn.goal:
                yield state, unsegment(turn.text), turn.goal


def spoken_type_features(state: DialogueState, reply: str) -> list[str]:
    """For telling the goal of a reply that has been written."""
    catalogue, before = state.catalogue, state.current.type
    things = [
        f"names {catalogue.kinds.get(name)} {name in state.named}"
        for name in catalogue.named(reply)
    ]
    things += [
        f"says {catalogue.kinds.get(fact.subject)} {detail} {fact in state.said}"
        for fact in catalogue.said(reply)
        for detail in ("", fact.predicate)
    ]
    opening = catalogue.goals[0].type if catalogue.goals and not before else ""
    return [
        f"after {before} {opening}",
        *things,
        *(f"{thing} after {before}" for thing in things or ["nothing"]),
        *_character_ngrams("reply", _without_names(state, reply)),
    ]


def next_type_features(state: DialogueState) -> list[str]:
    """For predicting the goal of a reply that is yet to be written."""
    catalogue, utterance = state.catalogue, state.utterance
    goals, target = catalogue.goals, target_of(catalogue.goals)
    types = [step.type for step in state.steps]
    now = state.current.type
    place = f"{now} {min(state.stay, _LONG_STAY)}"
    offered = target in state.offered
    last_reply = state.last_reply
    waiting = {kind for name, kind in catalogue.kinds.items() if name not in state.named}
    # Some facts hint at a goal to come, for as long as they are unsaid.
    unsaid = [fact.predicate for fact in catalogue.facts if fact not in state.said]
    signs = [
        "",
        f"opened {goals[0].type if goals else ''}",
        f"ends {[goal.type for goal in goals[-2:]]} {offered}",
        f"shown next {next((goal.type for goal in goals if goal.type not in types), '')}",
        f"came by {list(dict.fromkeys(types))[-3:]}",
        f"asked {is_question(last_reply[-4:])} {bool(catalogue.said(last_reply))}",
        f"user {state.asks} {state.just_declined} {state.leaves}",
        f"names {[str(catalogue.kinds.get(name)) for name in catalogue.named(utterance)][:2]}",
        *(f"waiting {kind}" for kind in waiting),
        *(f"unsaid {one}" for one in unsaid if one.startswith((Kind.NEWS, "喜欢"))),
    ]
    return [
        *(f"{context} {sign}" for sign in signs for context in ("", now, place)),
        *_character_ngrams("user", _without_names(state, utterance)),
        *_character_ngrams("bot", _without_names(state, last_reply)[-12:]),
    ]


def topic_features(state: DialogueState, goal_type: str, name: str) -> list[str]:
    """For judging one entity, or none, as the topic of a goal of this type."""
    if not name:
        return [f"none {goal_type}"]
    catalogue = state.catalogue
    goals, links = catalogue.goals, catalogue.links[name]
    target = target_of(goals) or Goal("")
    kind = catalogue.kinds.get(name)
    same_kind = [one for one in reversed(state.named) if catalogue.kinds.get(one) == kind]
    facts = catalogue.about.get(name, ())
    signs = [
        f"kind {kind}",
        f"latest {kind} {same_kind[:1] == [name]} {name in state.named}",
        f"user named {name in catalogue.named(state.utterance)}",
        f"current {name == name_of(state.current)} {state.current.type == goal_type}",
        f"refused {any(name == name_of(goal) for goal in state.refused)}",
        f"target {name == name_of(target)} {target.type}",
        f"near target {kind} {name_of(target) in links}",
        f"near opening {kind} {bool(goals) and name_of(goals[0]) in links}",
        f"facts {len(facts).bit_length()}",
        f"asked {kind} {sum(step.type == goal_type for step in state.steps)}",
        *(
            f"shown {place == 0} {goal.type == goal_type} {name == name_of(goal)}"
            for place, goal in enumerate(goals)
            if name in goal.entities
        ),
        *(f"has {predicate}" for predicate in {fact.predicate for fact in facts}),
        *(f"profile {key}" for key, value in catalogue.profile if value == name),
    ]
    return [*signs, *(f"{goal_type} {sign}" for sign in signs)]


def _without_names(state: DialogueState, text: str) -> str:
    return re.sub(r"\d+", "0", state.catalogue.mask(text))


def _character_ngrams(label: str, text: str) -> Iterator[str]:
    text = f"^{text[:_READ_CHARACTERS]}$"
    for size in (1, 2):
        yield from (f"{label} {text[at : at + size]}" for at in range(len(text) - size + 1))
